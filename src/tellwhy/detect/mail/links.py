"""Signals about a message's links: how they were judged, and how they relate to its sender."""

import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from tellwhy.core.artifact import Artifact
from tellwhy.core.signal import UNKNOWN, Batch, Sighting, Signals, seen
from tellwhy.detect.mail.message import Message, gather_messages, standing
from tellwhy.detect.mail.sender import brand_own
from tellwhy.detect.text.wording import SCAM_CUES, cues_seen
from tellwhy.detect.url.brands import brand_named
from tellwhy.detect.url.domains import Service, is_free_mail, is_internal, label_of, service_of
from tellwhy.read.links import Link, read_link
from tellwhy.read.links.hosts import has_public_ending, is_ip_address, split_host

_SHOWN_HOST = re.compile(
    r"(?:https?://|(?=www\.)|(?=[\w.-]++/|[\w-]++\.(?:com|net|org|gov)$))([\w.-]++)"
)


class Site(msgspec.Struct, gc=False):
    """The links of one message to one domain."""

    link: Link
    """The one that was judged worst."""
    severity: float
    count: int
    service: Service
    own: bool
    """Whether the domain goes with the sender."""


class Linked(msgspec.Struct, gc=False):
    """A message and the sites that it links to, the worst first."""

    message: Message
    sites: list[Site]


def gather_sites(batch: Batch) -> Sequence[Linked]:
    """The view on which these signals are measured."""
    return [Linked(message, _sites(message)) for message in batch.view(gather_messages)]


def _sites(message: Message) -> list[Site]:
    sites: dict[str, Site] = {}
    for artifact in sorted(_with_detours(message.links), key=lambda link: -link.severity):
        link: Link = artifact.content
        # A platform's own mail links to its subdomains, which look like its tenants.
        if link.platform and link.platform == message.sender.domain:
            link = replace(link, domain=link.platform, platform="")
        if site := sites.get(link.domain):
            site.count += 1
        else:
            service = service_of(link.host, link.platform or link.domain)
            own = message.sender.goes_with(link.domain)
            sites[link.domain] = Site(link, artifact.severity, 1, service, own)
    return list(sites.values())


def _with_detours(links: list[Artifact]) -> list[Artifact]:
    return links + [detour for link in links for detour in link.children if not detour.error]


SIGNALS = Signals(gather_sites)

SIGNALS.text(
    "links.domains",
    "It links to {evidence}.",
    "field",
    lambda batch: [" ".join(site.link.domain for site in linked.sites) for linked in batch],
)


def _judged(site: Site) -> Sighting:
    looks = "like known phishing or malware links" if site.severity >= 0 else "ordinary"
    if -0.5 < site.severity < 0:
        looks = "somewhat unusual"
    category = "phishing" if site.severity >= 0 else None
    links = "All of its links look" if looks == "ordinary" else "One of its links looks"
    return seen(site.link.address[:300], site.severity, links=links, looks=looks, category=category)


@SIGNALS.each("links.worst", "{links} {looks}.")
def worst(linked: Linked) -> Sighting | None:
    return _judged(linked.sites[0]) if linked.sites else UNKNOWN


@SIGNALS.each("links.main", "Its main link looks {looks}.")
def main(linked: Linked) -> Sighting | None:
    return _judged(max(linked.sites, key=lambda site: site.count)) if linked.sites else UNKNOWN


@SIGNALS.each(
    "links.to_sender",
    "It links to the sender's own site, {evidence}.",
    otherwise="None of its links goes to the sender's own site; they go to {evidence}.",
    direction=-1,
)
def to_sender(linked: Linked) -> Sighting | None:
    sites = [site for site in linked.sites if site.own or site.service != Service.CLICK_TRACKER]
    if not sites or not linked.message.sender.domain or linked.message.throwaway_sender:
        return UNKNOWN
    own = [site for site in sites if site.own]
    share = sum(site.count for site in own) / sum(site.count for site in sites)
    return seen(", ".join(site.link.domain for site in (own or sites)[:3]), share)


@SIGNALS.each(
    "links.popularity",
    "The least known site that it links to, {evidence}, is {standing}.",
    direction=-1,
)
def popularity(linked: Linked) -> Sighting | None:
    known = linked.message.popularity
    bands = [
        (known[site.link.domain], site.link.domain)
        for site in linked.sites
        if site.link.domain in known and site.service in (Service.NONE, Service.CLICK_TRACKER)
    ]
    if not bands:
        return UNKNOWN
    band, domain = min(bands)
    return seen(domain, band, standing=standing(band))


@SIGNALS.each(
    "links.unexplained",
    "It links to {evidence}, a little-known site that neither the sender nor the text names.",
)
def unexplained(linked: Linked) -> Sighting | None:
    message = linked.message
    strangers = [
        site
        for site in linked.sites
        if not (site.own or site.service == Service.CLICK_TRACKER)
        and message.popularity.get(site.link.domain) == 0
        and not is_internal(site.link.host)
        and label_of(site.link.domain) not in message.letters
    ]
    if not strangers:
        return None
    share = sum(site.count for site in strangers) / sum(site.count for site in linked.sites)
    return seen(strangers[0].link.domain, share)


@SIGNALS.each(
    "links.variety",
    "It links to {count} different pages, as real newsletters and receipts do.",
    direction=-1,
)
def variety(linked: Linked) -> Sighting | None:
    count = len(linked.message.links)
    return seen("", min(count, 20), count=count) if count > 3 else None


@SIGNALS.each(
    "links.one_target", "Several different buttons and pictures all lead to the same place."
)
def one_target(linked: Linked) -> Sighting | None:
    anchors, links = linked.message.mail.anchors, linked.message.links
    if not 0 < len(links) <= 3:
        return None
    labels = {a.text for a in anchors if a.target.startswith("http") and "/" not in a.text}
    return seen(links[0].name[:300], len(labels) / len(links)) if len(labels) > len(links) else None


@SIGNALS.each(
    "links.shown_mismatch",
    "A link shows {shown} but leads to {target}.",
    category="phishing",
)
def shown_mismatch(linked: Linked) -> Sighting | None:
    for anchor in linked.message.mail.anchors:
        if "." not in anchor.text or " " in anchor.text.strip():
            continue
        shown = _SHOWN_HOST.match(anchor.text.strip().lower())
        target = read_link(anchor.target) if shown and has_public_ending(shown[1]) else None
        if not shown or not target or label_of(split_host(shown[1])[0]) == label_of(target.domain):
            continue
        # Mailers count clicks by sending them through their own or their customer's domain.
        tracked = service_of(target.host, target.platform or target.domain) == Service.CLICK_TRACKER
        if not tracked and not linked.message.sender.goes_with(target.domain):
            evidence = f"{anchor.text.strip()[:150]} → {target.address[:200]}"
            brand = brand_named(label_of(split_host(shown[1])[0]))
            flagged = any(s.severity >= 0 and s.link.domain == target.domain for s in linked.sites)
            worse = flagged or (brand and brand.owns(shown[1]))
            return seen(evidence, 2 if worse else 1, shown=shown[1], target=target.host)
    return None


@SIGNALS.each(
    "links.brand_elsewhere",
    "It speaks as {brand}, but none of its links goes to {brand}.",
    category="phishing",
)
def brand_elsewhere(linked: Linked) -> Sighting | None:
    message = linked.message
    brand = message.sender.brand or message.subject_brand
    sites = [site for site in linked.sites if site.service != Service.CLICK_TRACKER]
    if not brand or not sites or any(brand.owns(site.link.host) for site in linked.sites):
        return None
    return seen(sites[0].link.address[:300], 2 if message.sender.brand else 1, brand=brand.name)


@SIGNALS.each("links.shortened", "A link hides where it leads behind the shortener {host}.")
def shortened(linked: Linked) -> Sighting | None:
    return _share(linked, [s for s in linked.sites if s.service == Service.SHORTENER])


@SIGNALS.each("links.free_hosting", "A link leads to {host}, where anyone can put up a page.")
def free_hosting(linked: Linked) -> Sighting | None:
    hosted = [
        site
        for site in linked.sites
        if site.service == Service.USER_CONTENT or (site.link.platform and not site.service)
    ]
    return _share(linked, hosted)


@SIGNALS.each(
    "links.numeric_host",
    "A link leads to a bare network address, {host}, not to a named site.",
    category="phishing",
)
def numeric_host(linked: Linked) -> Sighting | None:
    bare = [s for s in linked.sites if is_ip_address(s.link.host) and not is_internal(s.link.host)]
    return _share(linked, bare)


@SIGNALS.each("links.mail_button", "Its button “{label}” opens no page, but writes to {evidence}.")
def mail_button(linked: Linked) -> Sighting | None:
    sender = linked.message.sender
    for anchor in linked.message.mail.anchors:
        if anchor.target.startswith("mailto:") and "@" not in anchor.text and " " in anchor.text:
            address = anchor.target[7:200].partition("?")[0].lower()
            host = address.rpartition("@")[2]
            if is_free_mail(host) and sender.domain != host:
                return seen(address, label=anchor.text[:60])
    return None


@SIGNALS.each(
    "links.unbacked_story",
    "No site of the sender's own stands behind what it claims: {evidence}.",
)
def unbacked_story(linked: Linked) -> Sighting | None:
    """Honest companies also warn of sign-ins and failed payments, but they link to themselves."""
    message = linked.message
    story = cues_seen(message.wording, SCAM_CUES)
    if not story or message.throwaway_sender or message.sender.lookalike:
        return story
    brand = message.sender.brand
    if not linked.sites and brand_own(message):
        return None
    for site in linked.sites:
        if site.own or (site.service == Service.CLICK_TRACKER and not brand):
            return None
        # With no sender to go by, a site that the text itself names stands in for one.
        if not message.sender.domain and label_of(site.link.domain) in message.letters:
            return None
    return story


def _share(linked: Linked, sites: list[Site]) -> Sighting | None:
    if not sites:
        return None
    share = sum(site.count for site in sites) / sum(site.count for site in linked.sites)
    return seen(sites[0].link.address[:300], share, host=sites[0].link.host)
