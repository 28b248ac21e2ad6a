"""`explain`: why a cluster is one, or why a page is where it is."""

from clustering.results import Cluster
from crawler.job import SiteResult
from crawler.services.session import find_page_index, open_site
from crawler.system.console import format_count, strip_control_characters

_LABEL_WIDTH = 11


def explain_site(db: str, site: str | None, subject: str | None) -> str:
    """Return the explanation of `subject`, a cluster or a URL; for None, of the whole site."""
    with open_site(db, site, subject or "") as session:
        result = session.load_result()
    if subject is None:
        paragraphs = [_explain_cluster(result, cluster) for cluster in result.analysis.clusters]
        paragraphs.append([_explain_page(result, n) for n in result.get_page_indices(None)])
    elif "/" in subject:
        index = find_page_index(result, subject)
        paragraphs = [[_explain_page(result, index)]]
        if cluster_id := result.placements[index].cluster:
            paragraphs.append(_explain_cluster(result, result.find_cluster(cluster_id)))
    else:
        paragraphs = [_explain_cluster(result, result.find_cluster(subject))]
    texts = ("\n".join(map(strip_control_characters, lines)) for lines in paragraphs if lines)
    return "\n\n".join(texts)


def _explain_page(result: SiteResult, index: int) -> str:
    url, placement = result.rows[index].url, result.placements[index]
    if placement.cluster:
        return f"{url} is in {result.find_cluster(placement.cluster).name}."
    kind = "" if placement.kind == "content" else f" ({placement.kind})"
    sentence = f"{url}{kind} is in no cluster: {placement.reason}."
    if placement.nearest:
        sentence += f" The nearest is {result.find_cluster(placement.nearest).name}."
    return sentence


def _explain_cluster(result: SiteResult, cluster: Cluster) -> list[str]:
    url_note = cluster.url_note
    for other in result.analysis.clusters:
        url_note = url_note.replace(f"cluster {other.id}", other.name)
    patterns = [
        f"{p.regex}  (precision {p.precision:.0%}, recall {p.recall:.0%})"
        for p in cluster.url_patterns
    ]
    neighbor = [result.find_cluster(cluster.neighbour).name] if cluster.neighbour else []
    sections = {
        "Why": [cluster.why_good],
        "URLs": [*patterns, url_note],
        "Neighbour": [*neighbor, *cluster.differences],
        "Optional": [f"{block.name}  ({block.share:.0%})" for block in cluster.optional_blocks],
        "Typical": list(cluster.samples),
        "Least so": list(cluster.least_typical),
    }
    size = format_count(cluster.size, "page")
    lines = [f"{cluster.name}  ({cluster.id}, {cluster.kind}, {size})"]
    for label, texts in sections.items():
        for index, text in enumerate(filter(None, texts)):
            lines.append(f"  {'' if index else label:<{_LABEL_WIDTH}}{text}")
    return lines
