"""Noise removal: a fitted block classifier, and the block classification paper's rule."""

from clustering.cleaning.block_labels import BlockLabel
from clustering.cleaning.cleaner import Cleaner, Mark, Method, clean, extract_article_body
from clustering.cleaning.norms import PAPER_NORMS, SITE_TYPES, Norm, measure_norm
from clustering.cleaning.profile_learning import learn_profile, learn_profiles
from clustering.cleaning.profiles import PROFILE_VERSION, Profile
from clustering.cleaning.result import Cleaned
from clustering.cleaning.site_types import SiteType, detect_site_type, sample_site_signals
from clustering.dom.markdown import to_markdown
from clustering.dom.markup import Category
from clustering.dom.plain_text import to_text
from clustering.dom.safe_html import to_safe_html

__all__ = [
    "PAPER_NORMS",
    "PROFILE_VERSION",
    "SITE_TYPES",
    "BlockLabel",
    "Category",
    "Cleaned",
    "Cleaner",
    "Mark",
    "Method",
    "Norm",
    "Profile",
    "SiteType",
    "clean",
    "detect_site_type",
    "extract_article_body",
    "learn_profile",
    "learn_profiles",
    "measure_norm",
    "sample_site_signals",
    "to_markdown",
    "to_safe_html",
    "to_text",
]
