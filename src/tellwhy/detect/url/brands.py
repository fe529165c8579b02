"""Much-imitated brands: their names, their domains, and text that claims to be from one."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, cached_property
from typing import NamedTuple
from unicodedata import east_asian_width

from ahocorasick_rs import AhoCorasick

from tellwhy.detect.url.domains import is_free_mail, registrable_domain
from tellwhy.detect.url.listed import DomainSet, list_lines
from tellwhy.language.lookalikes import skeleton

SAME_SHAPE = str.maketrans("01i345", "olleas")
"""Makes the ASCII characters that are written for one another alike."""
SHORTEST_DISGUISED = 5

_WORD = re.compile(r"[a-z0-9]+|[^\W_a-z0-9]")
_SHORTEST_SPELLED_OUT = 6

# Words that a company puts beside its name, and that a person or another company does not.
DEPARTMENT_WORDS = frozenset(
    """
    account accounts alert alerts app bank banking billing business card cards care center centre
    client cliente co com corp customer customers de delivery department desk do express help
    helpdesk id inc info konto kundendienst kundenservice llc ltd mail member net no noreply not
    notice notification notifications official online package parcel pay payment payments reply
    rewards secure security seguridad service services servicio shipping sicherheit soporte store
    suporte support team the tracking update verification wallet web your
    """.split()
)


@dataclass(frozen=True)
class Brand:
    """A company or authority that is often imitated."""

    names: tuple[str, ...]
    """As listed: a leading `?` marks a name that is also a common word."""
    listed_domains: str

    @property
    def name(self) -> str:
        """The name that it is known by."""
        return self.names[0].lstrip("?")

    @property
    def home(self) -> str:
        """Its main domain."""
        return self.listed_domains.partition(" ")[0].replace(".*", ".com")

    @cached_property
    def _domains(self) -> DomainSet:
        return DomainSet(self.listed_domains.split())

    def owns(self, host: str) -> bool:
        """Whether a host is the brand's: a country's variant, a sister or a mailing domain."""
        domain = registrable_domain(host)
        # Only the brand can register under a top-level domain of its name, short ones (.ing) aside.
        own_ending = domain.endswith(f".{self.name.lower()}") and len(self.name) > 3
        return domain in self._domains or own_ending or self._is_branch(domain)

    def _is_branch(self, domain: str) -> bool:
        patterns = (entry for entry in self.listed_domains.split() if "*" in entry[:-1])
        return domain.count(".") == 1 and any(fnmatchcase(domain, entry) for entry in patterns)

    def sends_from(self, host: str) -> bool:
        """Whether mail from this host is the brand's own, and not from a mailbox it gives out."""
        return self.owns(host) and not is_free_mail(host)


class Name(NamedTuple):
    """One way to spell a brand."""

    brand: Brand
    spelling: str
    is_common: bool


@cache
def all_brands() -> tuple[Brand, ...]:
    """Every listed brand."""
    rows = (line.split(" | ") for line in list_lines("brands"))
    return tuple(Brand(tuple(names.split("; ")), domains) for names, domains in rows)


@cache
def brand_domains() -> DomainSet:
    """The domains of all the brands, less the branches that are known only by a pattern."""
    return DomainSet(" ".join(brand.listed_domains for brand in all_brands()).split())


def brand_named(text: str, *, alone: bool = False) -> Brand | None:
    """The first brand that a display name or a subject names, however it is disguised.

    A name that is also a common word ("Chase", "Orange") counts only when the other words are
    those of a department, as in "Chase Security Alert". With `alone` that holds for every name,
    so that "Microsoft Support" is a claim and "Microsoft Watchers Weekly" is not.
    """
    words = name_words(text)
    spaced = f" {' '.join(words)} "
    finder, names = _names()
    found = finder.find_matches_as_indexes(spaced.translate(SAME_SHAPE), overlapping=True)
    other_words = _other_words(words) if found else 0
    for index, start, end in sorted(found, key=lambda match: (match[1], -match[2])):
        name, written = names[index], spaced[start + 1 : end - 1]
        if len(written) < SHORTEST_DISGUISED and written != name.spelling:
            continue
        if not (alone or name.is_common) or other_words == _other_words(written.split()):
            return name.brand
    return None


def _other_words(words: list[str]) -> int:
    """How many are not a department's. The single letters of unspaced scripts cannot be told."""
    return sum(
        not (word in DEPARTMENT_WORDS or word.isdigit() or east_asian_width(word[0]) == "W")
        for word in words
    )


def name_words(text: str) -> list[str]:
    """The Latin words that a name looks like, and the single letters of other scripts."""
    return _WORD.findall(skeleton(text))


@cache
def _names() -> tuple[AhoCorasick, list[Name]]:
    names = {}
    for brand in all_brands():
        for name in brand.names:
            words = name_words(name)
            joined = "".join(words)
            spellings = {" ".join(words), joined}
            if len(joined) >= _SHORTEST_SPELLED_OUT or name.isupper():
                spellings.add(" ".join(joined))  # "P a y P a l", "D.H.L."
            for spelling in spellings:
                names[f" {spelling} ".translate(SAME_SHAPE)] = Name(brand, spelling, name[0] == "?")
    return AhoCorasick(list(names)), list(names.values())
