"""Time the hierarchy of the `scale` set beside scikit-learn's, on the same vectors.

Run it as `python -m evaluation.hierarchy_speed`. It prints the seconds of each as JSON.
"""

import json
import time

from sklearn.cluster import AgglomerativeClustering

from clustering.dom.parser import parse_page, repair_tree
from clustering.features import extract_features
from clustering.features.representation import compute_page_vectors
from clustering.hierarchy import build_hierarchy
from clustering.templates.grouping import TEMPLATE_LEAF_COUNT
from evaluation.corpus import list_page_sets


def main() -> None:
    pages = list_page_sets("scale")[0].pages()
    vectors = compute_page_vectors(
        extract_features(repair_tree(parse_page(page)), None) for page in pages
    )
    dense = vectors.toarray()  # required by scikit-learn; the conversion is not timed
    peer = AgglomerativeClustering(metric="cosine", linkage="average", compute_full_tree=True)
    start = time.perf_counter()
    build_hierarchy(vectors, TEMPLATE_LEAF_COUNT)
    middle = time.perf_counter()
    peer.fit(dense)
    print(json.dumps({"pagekin": middle - start, "scikit-learn": time.perf_counter() - middle}))


if __name__ == "__main__":
    main()
