"""The static types of standard items. They also give the columns of item tables.

An attribute that a page does not give is absent, so only `url` and `type` are required.
"""

from typing import Annotated, Literal, Required, TypedDict

Amount = Annotated[str, "a decimal number"]
Availability = Literal["InStock", "OutOfStock"]


class Entity(TypedDict, total=False):
    name: str


class Image(TypedDict):
    url: str


class Link(TypedDict, total=False):
    url: str


class Breadcrumb(TypedDict, total=False):
    name: str
    url: str


class Gtin(TypedDict):
    type: str
    value: str


class AdditionalProperty(TypedDict):
    name: str
    value: str


class AggregateRating(TypedDict, total=False):
    ratingValue: float
    bestRating: float
    reviewCount: int


class ProductVariant(TypedDict, total=False):
    name: str
    sku: str
    price: Amount
    regularPrice: Amount
    currency: str
    availability: Availability
    gtin: list[Gtin]
    color: str
    size: str
    url: str


class _PageItem(TypedDict, total=False):
    url: Required[str]
    urls: list[str]  # only in entities: every page that the item is on


class Product(_PageItem, total=False):
    type: Required[Literal["product"]]
    name: str
    price: Amount
    regularPrice: Amount
    currency: str
    currencyRaw: str
    availability: Availability
    sku: str
    gtin: list[Gtin]
    brand: Entity
    aggregateRating: AggregateRating
    breadcrumbs: list[Breadcrumb]
    mainImage: Image
    images: list[Image]
    description: str
    additionalProperties: list[AdditionalProperty]
    variants: list[ProductVariant]


class Article(_PageItem, total=False):
    type: Required[Literal["article"]]
    headline: str
    authors: list[Entity]
    datePublished: str
    dateModified: str
    inLanguage: str
    breadcrumbs: list[Breadcrumb]
    mainImage: Image
    description: str
    articleBody: str
    canonicalUrl: str


class Post(TypedDict, total=False):
    postId: str
    author: Entity
    datePublished: str
    text: str
    url: str


class ForumThread(_PageItem, total=False):
    type: Required[Literal["forum_thread"]]
    topic: Entity
    threadId: str
    posts: list[Post]


class JobLocation(TypedDict):
    raw: str


class BaseSalary(TypedDict, total=False):
    raw: str
    valueMin: Amount
    valueMax: Amount
    currency: str
    currencyRaw: str
    rateType: str


class JobPosting(_PageItem, total=False):
    type: Required[Literal["job_posting"]]
    jobTitle: str
    hiringOrganization: Entity
    jobLocation: JobLocation
    baseSalary: BaseSalary
    employmentType: str
    remoteStatus: str
    jobPostingId: str
    datePublished: str
    validThrough: str
    description: str


class Address(TypedDict, total=False):
    addressRaw: str
    streetAddress: str
    addressCity: str
    addressRegion: str
    postalCode: str
    latitude: float
    longitude: float


class Area(TypedDict):
    value: float
    unitCode: Literal["SQMT", "SQFT", "ACRE"]
    raw: str


class RealEstate(_PageItem, total=False):
    type: Required[Literal["real_estate"]]
    name: str
    price: Amount
    currency: str
    currencyRaw: str
    tradeType: str
    rentalPeriod: str
    propertyType: str
    address: Address
    area: Area
    numberOfRooms: int
    numberOfBedrooms: int
    numberOfBathroomsTotal: int
    yearBuilt: int
    realEstateId: str
    datePublished: str
    breadcrumbs: list[Breadcrumb]
    mainImage: Image
    images: list[Image]
    description: str
    additionalProperties: list[AdditionalProperty]


class Nutrition(TypedDict):
    calories: str


class Recipe(_PageItem, total=False):
    type: Required[Literal["recipe"]]
    name: str
    recipeIngredient: list[str]
    recipeInstructions: list[str]
    recipeYield: str
    prepTime: str  # an ISO 8601 duration, as the next two are
    cookTime: str
    totalTime: str
    recipeCategory: str
    recipeCuisine: str
    nutrition: Nutrition
    aggregateRating: AggregateRating
    authors: list[Entity]
    datePublished: str
    mainImage: Image
    description: str


class Place(TypedDict, total=False):
    name: str
    address: str


class EventOffer(TypedDict, total=False):
    price: Amount
    priceCurrency: str


class Event(_PageItem, total=False):
    type: Required[Literal["event"]]
    name: str
    startDate: str
    endDate: str
    location: Place
    organizer: Entity
    performer: list[Entity]
    offers: EventOffer
    eventStatus: str
    mainImage: Image
    description: str


class ProductRow(TypedDict, total=False):
    url: str
    name: str
    price: Amount
    regularPrice: Amount
    currency: str
    currencyRaw: str
    mainImage: Image


class ProductList(_PageItem, total=False):
    type: Required[Literal["product_list"]]
    categoryName: str
    breadcrumbs: list[Breadcrumb]
    products: list[ProductRow]
    paginationNext: Link


class ArticleRow(TypedDict, total=False):
    url: str
    headline: str
    authors: list[Entity]
    datePublished: str
    mainImage: Image


class ArticleList(_PageItem, total=False):
    type: Required[Literal["article_list"]]
    name: str
    breadcrumbs: list[Breadcrumb]
    articles: list[ArticleRow]
    paginationNext: Link


Item = (
    Product
    | Article
    | ForumThread
    | JobPosting
    | RealEstate
    | Recipe
    | Event
    | ProductList
    | ArticleList
)

ITEM_CLASSES: dict[str, type] = {
    "product": Product,
    "article": Article,
    "forum_thread": ForumThread,
    "job_posting": JobPosting,
    "real_estate": RealEstate,
    "recipe": Recipe,
    "event": Event,
    "product_list": ProductList,
    "article_list": ArticleList,
}
# For each type whose item holds the rows of a listing: their attribute, and their own type.
LISTING_TYPES = {"product_list": ("products", "product"), "article_list": ("articles", "article")}
