"""Makes the ordinary links that the collections lack.

Public lists of good links hold articles and home pages, while lists of threats hold sign-in
pages, free hosts, shorteners and shared files. Left so, a model would convict each of those alone.
Here the names of legitimate sites are put into such links, and labelled legitimate.
"""

import random
import re
import string
from collections.abc import Iterator, Sequence

from tellwhy.detect.url.anatomy import PATH_LETTERS, RANDOM_CODE
from tellwhy.detect.url.domains import Service, service_of
from tellwhy.read.links import Link

_SUBDOMAINS = """
    account accounts admin app apps auth billing book cdn checkout client cloud community connect
    customer dashboard docs files help id intranet login mail manage member members my online order
    pay portal secure service shop signin sso status store support webmail www2
""".split()
_PAGES = """
    login signin sign-in login.php Login.aspx users/sign_in user/login auth/login login?next=%2F
    account account/login account/settings account/security account/billing account/orders/{number}
    my-account customer/account/login account/activate/{number}/{hex} wp-login.php clientarea.php
    reset-password?token={token} password/reset/{hex} forgot-password auth/callback?code={token}
    verify?token={token} verify-email?code={number} confirm/{token} email/verify/{number}/{hex}
    users/confirmation?confirmation_token={token} accounts/confirm-email/{token} invite/{token}
    oauth2/authorize?client_id={hex}&response_type=code&scope=openid sso/saml settings/notifications
    unsubscribe unsubscribe?email=user%40example.com unsubscribe/{token} unsubscribe?id={uuid}
    preferences?email=user@example.com&token={hex} newsletter/unsubscribe/{uuid} email/view/{uuid}
    invoice/{uuid} invoices/{number} receipt/{token} billing pay/{token} orders/{number} cart
    order/status?id={number} track/{number} tracking?number={number} {number}/orders/{hex} dashboard
    support help contact privacy terms security en de fr jp us app index.html index.php
    ?utm_source=newsletter&utm_medium=email&utm_campaign={word} ?ref={word} ?lang=en
    wp-content/uploads/2024/05/{word}.pdf
""".split()
_DOWNLOADS = """
    {word}.{archive} download/{word}-setup.{archive} downloads/{word}-{version}-win64.{archive}
    files/{word}_{version}.{archive} releases/{version}/{word}-{version}-x64.{archive}
    dl/{word}{short}.{archive} {word}/{version}/{word}-portable.{archive}
""".split()
# Mailers count clicks on a subdomain of their customer.
_TRACKER_LABELS = """
    click clicks link links email e em m t r tr trk track tracking go info news newsletter mail mg
    ablink url{short} unsubscribe view post mailing service notify reply updates {letters} {letters}
""".split()
_TRACKER_PAGES = """
    ls/click?upn=u001.{long} wf/click?upn={long} ?qs={hex}{hex} c/eJ{long} ss/c/u001.{long}
    f/a/{token}~~/{token}~/{long} e3t/Ctc/{long} e/c/eyJ{long} CL0/{long} mk/cl/f/sh/{token}/{token}
    u/click?_t={hex}&_m={hex}&_e={long} r/?id=h{hex} pub/cc?_ri_={long}
    click/{number}.{short}/{long} track/click?u={hex}&id={number} t/r-l-{token}
    lnk/{token}/1/{token} z/{token}?uid={uuid} l/{token} lt.php?x={long} unsubscribe/{long}
    unsubscribe.php?{letters}={long} asm/unsubscribe/?data={long} {letters}/{long}
    {letters}/{letters}/{long} {short}/{letters}/{long} {letters}/{uuid} {letters}?{letters}={long}
    {letters}/{number}/{hex} {letters}/{token}/{token} {long}
""".split()
_NAMED_PAGES = """
    sites.google.com/view/{word} sites.google.com/view/{word}/home sites.google.com/site/{word}
    linktr.ee/{word} bio.link/{word} bio.site/{word} beacons.ai/{word} campsite.bio/{word}
    taplink.cc/{word} solo.to/{word} t.me/{word} telegra.ph/{word}-05-12 padlet.com/{word}/{token}
    storage.googleapis.com/{word}/{word}.pdf s3.amazonaws.com/{word}/{word}.pdf
    {word}-my.sharepoint.com/:{letters}:/g/personal/{word}_{word}_com/{token}?e={short}
    {word}-my.sharepoint.com/personal/{word}_{word}_com/_layouts/15/onedrive.aspx?id={hex}
    {word}.sharepoint.com/:{letters}:/s/{word}/{token}?e={short} {word}.sharepoint.com/sites/{word}
    {word}.sharepoint.com/sites/{word}/_layouts/15/Doc.aspx?sourcedoc={uuid}&action=default
    www.dropbox.com/scl/fi/{hex}/{word}.pdf?rlkey={hex}&dl=0 drive.google.com/file/d/{token}/view
    docs.google.com/document/d/{token}/edit?usp=sharing docs.google.com/forms/d/e/{token}/viewform
""".split()
_TENANT_PAGES = ("", "", "", "", "about", "contact", "blog", "index.html", "home", "{word}")

_PHRASE = re.compile(r"/([a-z]{2,12}(?:-[a-z]{2,12}){1,2})(?:/|$)")
_SLOT = re.compile(r"\{(\w+)\}")


class Maker:
    """Seeded, and given legitimate links to take names from."""

    def __init__(self, legitimate: Sequence[Link], seed: int) -> None:
        self._random = random.Random(seed)
        self._domains = sorted(
            {
                link.domain
                for link in legitimate
                if link.host and not (link.platform or service_of(link.host, link.domain))
            }
        )
        self._tenants = sorted(
            {link.domain.partition(".")[0] for link in legitimate if link.platform}
        )
        self._phrases = sorted(
            {phrase for link in legitimate for phrase in _PHRASE.findall(link.path)}
        )
        self._names = sorted({link.domain.partition(".")[0] for link in legitimate if link.host})

    def service_pages(self, count: int) -> Iterator[tuple[str, str]]:
        """Sign-in, billing and unsubscribe pages, each with the domain that it was made from."""
        for domain in self._random.choices(self._domains, k=count):
            subdomain = f"{self._fill(_SUBDOMAINS)}." if self._random.random() < 0.4 else ""
            page = self._fill(_PAGES) if not subdomain or self._random.random() < 0.7 else ""
            yield f"https://{subdomain}{domain}/{page}", domain

    def downloads(self, count: int) -> Iterator[tuple[str, str]]:
        """Software on its maker's site."""
        for domain in self._random.choices(self._domains, k=count):
            subdomain = self._random.choice(["", "", "", "download.", "dl.", "cdn.", "files."])
            yield f"https://{subdomain}{domain}/{self._fill(_DOWNLOADS)}", domain

    def trackers(self, count: int) -> Iterator[tuple[str, str]]:
        """Click trackers on a sender's own domain."""
        for domain in self._random.choices(self._domains, k=count):
            labels = [self._fill(_TRACKER_LABELS) for _ in range(self._random.randint(1, 2))]
            yield f"https://{'.'.join(labels)}.{domain}/{self._fill(_TRACKER_PAGES)}", domain

    def tenants(self, platforms: Sequence[str]) -> Iterator[tuple[str, str]]:
        """A site with an ordinary name on each of the platforms."""
        for platform in platforms:
            pool = self._random.choice([self._names, self._tenants, self._phrases])
            name = self._random.choice(pool)
            yield f"https://{name}.{platform}/{self._fill(_TENANT_PAGES)}", name

    def named_pages(self, count: int) -> Iterator[tuple[str, str]]:
        """Pages with an ordinary name on services that give out paths."""
        for _ in range(count):
            address = f"https://{self._fill(_NAMED_PAGES)}"
            yield address, address.rpartition("/")[2]

    def _fill(self, templates: Sequence[str]) -> str:
        return _SLOT.sub(lambda slot: self._value(slot[1]), self._random.choice(templates))

    def _value(self, slot: str) -> str:
        if slot == "word":
            return self._random.choice(self._names)
        if slot == "archive":
            return self._random.choice(["exe", "exe", "zip", "zip", "msi", "7z", "dmg", "tar.gz"])
        if slot == "version":
            return ".".join(self._value("short")[: self._random.randint(2, 3)])
        if slot == "uuid":
            return "-".join(self._value("hex")[:size] for size in (8, 4, 4, 4, 12))
        alphabet, size = {
            "letters": (string.ascii_lowercase, self._random.randint(1, 2)),
            "short": (string.digits, 4),
            "number": (string.digits, self._random.randint(5, 12)),
            "hex": ("0123456789abcdef", 32),
            "token": (string.ascii_letters + string.digits, self._random.randint(10, 32)),
            "long": (string.ascii_letters + string.digits + "-_", 120),
        }[slot]
        return "".join(self._random.choices(alphabet, k=size))


def is_opaque(link: Link) -> bool:
    """Whether a link is a service's random code, just as an honest link there would be."""
    service = service_of(link.host, link.domain)
    if service is Service.USER_CONTENT:
        return RANDOM_CODE.search(link.path[:PATH_LETTERS]) is not None
    return service is not Service.NONE
