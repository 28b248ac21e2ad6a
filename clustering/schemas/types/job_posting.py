"""A job advertisement."""

import math
import re
from collections.abc import Iterator
from functools import partial

from clustering.schemas.definitions import (
    DerivedAttribute,
    Features,
    ItemType,
    ValueCandidate,
)
from clustering.schemas.details import (
    build_run_candidate,
    define_detail,
    define_name,
    is_own_content,
    list_header_runs,
    match_header,
    match_label,
    match_name,
)
from clustering.schemas.headings import propose_long_description_sources
from clustering.schemas.page import IndexedPage

SCHEMA_TYPES = ("JobPosting",)

_define = partial(define_detail, SCHEMA_TYPES)
# "Austin, TX", "Austin, TX, US", or a country code after a separator.
_PLACE = r"^(?:[·•|]\s*|(?=.*,))((?:[^,\d·•|]{2,30}, ){0,2}[A-Z]{2})$"
_EMPLOYMENT_TYPE = (
    r"(?i)^\W*((?:full|part).?time|contract|temporary|internship|freelance|(?:voll|teil)zeit|cd[id]"
    r"|temps (?:plein|partiel)|tiempo (?:completo|parcial)|(?:полная|частичная) занятость)\W*$"
)
_REMOTE_STATUS = (
    r"(?i)^\W*((?:fully )?remote|hybride?|on.?site|home.?office|télétravail|remoto|híbrido"
    r"|удал[её]нно)\W*$"
)
_APPLY_TEXT = re.compile(
    r"^apply\b|bewerben|postuler|postúlate|inscr[ií]b|candidat[ae]r?-?(?:se|ti)|solliciteer|aplikuj"
    r"|откликнуться|ứng tuyển|başvur|申请职位|応募する|지원하기|استخدام|موقعیت شغلی|تقدم للوظيفة",
    re.IGNORECASE,
).search
_MAX_APPLY_TEXT_LENGTH = 40
_JOB_DIRECTORY = re.compile(
    r"//[^?]*/(?:jobs?|careers?|vacanc\w+|stellen\w*|emplois?)/(?!page)\w"
).search

_collect_company = match_label(
    r"company(?: name)?|employer|organi[sz]ation|hiring organi[sz]ation|unternehmen|arbeitgeber"
    r"|firma|entreprise|société|empresa|azienda|bedrijf|werkgever|pracodawca|компания"
    r"|работодатель|công ty|şirket|شرکت|公司(?:名称)?|会社名|회사"
)
_collect_location = match_label(
    r"(?:job |work )?locations?|city|(?:arbeits|einsatz|stand)?ort|lieu(?: de travail)?"
    r"|localisation"
    r"|ubicación|localidad|local(?:ização)?|sede|luogo|locatie|lokalizacja|город|địa điểm|konum"
    r"|(?:工作)?地点|勤務地|근무지"
)
_collect_salary = match_label(
    r"(?:base |annual )?salary(?: range)?|pay(?: range| rate)?|compensation|wage|gehalt|vergütung"
    r"|salaire|rémunération|sal[aá]rio|sueldo|stipendio|retribuzione|salaris|wynagrodzenie"
    r"|зарплата|заработная плата|mức lương|maaş|حقوق|薪资|給与|급여"
)
_collect_employment_type = match_label(
    r"(?:job|employment|contract|work) type|anstellungsart|vertragsart|arbeitszeit"
    r"|(?:type de )?contrat|(?:tipo de )?contrat+o|jornada|dienstverband|(?:тип )?занятост[иь]"
    r"|雇用形態"
)


def _collect_company_before_place(page: IndexedPage) -> Iterator[ValueCandidate]:
    """Yield the first part of a line such as "Acme · Austin, TX" that follows the title."""
    match list_header_runs(page):
        case [company, place, *_] if re.search(_PLACE, place.text) and place.text[0] in "·•|":
            yield build_run_candidate(company)


def _compute_job_features(page: IndexedPage) -> Features:
    labels = (_collect_company, _collect_location, _collect_salary, _collect_employment_type)
    controls = (
        r for r in page.runs if len(r.text) <= _MAX_APPLY_TEXT_LENGTH and _APPLY_TEXT(r.text)
    )
    return {
        "own_label_count": math.log1p(sum(any(collect(page)) for collect in labels)),
        "own_apply_link": any(is_own_content(page, run.parent) for run in controls),
        "own_directory": bool(_JOB_DIRECTORY(page.document.url)),
    }


JOB_POSTING = ItemType(
    name="job_posting",
    schema_types=SCHEMA_TYPES,
    name_pattern=re.compile(
        r" (?:jobs?|careers?|vacanc(?:y|ies)|vacatures?|stellen\w*|emplois?|empleos?|"
        r"vagas?|salary|apply) "
    ),
    label_pattern=re.compile(
        r"apply|salary|full.time|part.time|responsibilities|requirements|qualifications|"
        r"job (?:type|description)|employment type|bewerben|vollzeit|aufgaben|postuler|"
        r"salaire|salario|requisitos|зарплата|обязанности|требования|откликнуться|职位|薪资|"
        r"応募|給与"
    ),
    base_type="article",
    compute_features=_compute_job_features,
    attributes=(
        define_name(SCHEMA_TYPES, "jobTitle", "title"),
        _define(
            "hiringOrganization.name",
            "text",
            ["hiringOrganization.name", "hiringOrganization"],
            _collect_company,
            match_name("(?:company|employer|org) name|company|employer"),
            _collect_company_before_place,
            is_core=True,
        ),
        _define(
            "jobLocation.raw",
            "address",
            ["jobLocation.address", "jobLocation.name", "jobLocation"],
            match_name("locations?"),
            match_header(_PLACE),
            _collect_location,
            is_core=True,
        ),
        _define(
            "baseSalary",
            "salary",
            ["baseSalary"],
            _collect_salary,
            match_name("salary|compensation", r"(.*\d.*)"),
        ),
        _define(
            "employmentType",
            "text",
            ["employmentType"],
            _collect_employment_type,
            match_header(_EMPLOYMENT_TYPE),
        ),
        _define("remoteStatus", "text", ["jobLocationType"], match_header(_REMOTE_STATUS)),
        _define(
            "jobPostingId",
            "identifier",
            ["identifier.value", "identifier"],
            match_label(
                r"(?:job|requisition) (?:id|number|ref\w*)|r[eé]f[eé]rence|referenz\w*|kennziffer",
                r"\S+$",
            ),
        ),
        _define(
            "datePublished",
            "date",
            ["datePosted"],
            match_label(
                r"(?:date )?(?:posted|published)(?: on| date)?|veröffentlicht(?: am)?|publiée? le"
                r"|publicad[oa](?: el| em)?|опубликовано|дата публикации|发布时间|掲載日"
            ),
            match_name("posted|published|post meta"),
        ),
        _define(
            "validThrough",
            "date",
            ["validThrough"],
            match_label(
                r"closing date|closes|(?:application )?deadline|apply by|expir\w+(?: date)?"
                r"|bewerbungsfrist|date limite|fecha límite"
            ),
        ),
        DerivedAttribute(
            "description",
            "rich_text",
            partial(
                propose_long_description_sources, schema_types=SCHEMA_TYPES, prefers_declared=True
            ),
            is_core=True,
        ),
    ),
)
