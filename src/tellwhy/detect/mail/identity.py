"""Who a message says that it is from, and whether a domain goes with that."""

from functools import lru_cache

import msgspec

from tellwhy.detect.url.brands import Brand, brand_named, name_words
from tellwhy.detect.url.domains import is_free_mail, label_of
from tellwhy.detect.url.imitation import lookalike_of
from tellwhy.read.links.hosts import has_public_ending, split_host
from tellwhy.read.mail.addresses import Address

_LONGEST_NAME = 300
# Words that are in too many names and domains to tie one to the other.
_COMMON = frozenset(
    """
    account admin alert and app com contact customer email for from help info mail mailer net news
    newsletter noreply notification online org reply security service services support team the
    update web www
    """.split()
)
# Endings that registrars all but give away.
_CHEAP_ENDINGS = frozenset(
    """
    autos bar beauty best bid biz boats bond buzz cam cc cf cfd click club cn cyou date digital
    fun ga gq hair help homes icu info lat life live lol makeup ml mom monster motorcycles online
    pics pw quest rest ru sbs shop site skin space store su tk top uno vip website win work world
    xyz yachts
    """.split()
)


class Identity(msgspec.Struct, frozen=True, gc=False):
    """What a From field amounts to."""

    domain: str
    """Registrable. Empty when there is no address."""
    label: str
    """The domain's own name, in letters and digits: `mybank` for `my-bank.co.uk`."""
    real: bool
    """Whether the domain could receive mail."""
    cheap: bool
    """Whether such a domain can be had for next to nothing."""
    free_mail: bool
    words: tuple[str, ...]
    """The words of the display name that could tie it to a domain."""
    brand: Brand | None
    """The brand that the display name claims to be."""
    lookalike: Brand | None

    def goes_with(self, domain: str) -> bool:
        """Whether a registrable domain is this sender's, or is named as if it were."""
        if self.free_mail or not self.domain:
            return False
        label = label_of(domain)
        shorter, longer = sorted((label, self.label), key=len)
        return (
            domain == self.domain
            or (shorter in longer and len(shorter) > 3 and shorter not in _COMMON)
            or bool(self.brand and self.brand.owns(domain) and self.brand.owns(self.domain))
        )

    def names(self, label: str) -> bool:
        """Whether the display name is that of a domain: "Harbour Books" for `harbourbooks`."""
        initials = "".join(word[0] for word in self.words)
        return (
            any(word in label if len(word) > 3 else label.startswith(word) for word in self.words)
            or (len(label) > 3 and label not in _COMMON and label in "".join(self.words))
            or (len(initials) > 1 and label == initials)
        )


@lru_cache(maxsize=4096)
def identity_of(sender: Address) -> Identity:
    """The identity in a From field."""
    host = sender.domain if "@" in sender.address else ""
    domain, platform = split_host(host) if host else ("", "")
    name = sender.name[:_LONGEST_NAME]
    words = tuple(word for word in name_words(name) if len(word) > 1 and word not in _COMMON)
    free_mail = is_free_mail(host)
    return Identity(
        domain,
        label_of(domain),
        has_public_ending(host),
        bool(platform) or domain.rpartition(".")[2] in _CHEAP_ENDINGS,
        free_mail,
        words,
        brand_named(name, alone=True),
        lookalike_of(host) if host and not free_mail else None,
    )
