"""The standard item types, by name."""

from clustering.schemas.types.article import ARTICLE
from clustering.schemas.types.article_list import ARTICLE_LIST
from clustering.schemas.types.event import EVENT
from clustering.schemas.types.forum_thread import FORUM_THREAD
from clustering.schemas.types.job_posting import JOB_POSTING
from clustering.schemas.types.product import PRODUCT
from clustering.schemas.types.product_list import PRODUCT_LIST
from clustering.schemas.types.real_estate import REAL_ESTATE
from clustering.schemas.types.recipe import RECIPE

ITEM_TYPES = {
    item_type.name: item_type
    for item_type in (
        PRODUCT,
        ARTICLE,
        FORUM_THREAD,
        JOB_POSTING,
        REAL_ESTATE,
        RECIPE,
        EVENT,
        PRODUCT_LIST,
        ARTICLE_LIST,
    )
}
