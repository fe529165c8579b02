"""The view that the document signals share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tellwhy.core.artifact import Artifact
from tellwhy.core.knowledge import Knowledge
from tellwhy.core.signal import Batch
from tellwhy.language.cues import Cue, find_cues
from tellwhy.language.repair import repair
from tellwhy.read.documents.document import Document
from tellwhy.read.links import Link, has_scheme, read_link

_WELL_KNOWN_BAND = 3
_ONE_PAGE = 4_000


@dataclass
class Examined:
    """A document, with its judged children."""

    artifact: Artifact
    document: Document
    knowledge: Knowledge

    @cached_property
    def links(self) -> list[Artifact]:
        return [child for child in self.artifact.children if child.kind == "url"]

    @cached_property
    def cues(self) -> dict[Cue, list[str]]:
        """The telling phrases of a document that is short enough to be a lure."""
        text = self.document.text
        if self.artifact.kind != "document" or not 0 < len(text) < _ONE_PAGE:
            return {}
        return find_cues(repair(text).text)

    @cached_property
    def system_code(self) -> str:
        """Its macros, scripts and commands, less the marks that shells ignore."""
        codes = (code.text for code in (*self.document.macros, *self.document.system_scripts))
        return "\n".join(codes).replace("^", "").replace("`", "")

    @cached_property
    def folded_code(self) -> str:
        """That code in lower case, which is faster to search than with a flag."""
        return self.system_code.lower()

    def judged(self, addresses: Iterable[str]) -> list[Artifact]:
        """The children that these addresses became."""
        wanted = {link.address for address in addresses if (link := read_link(address))}
        return [child for child in self.links if child.name in wanted]

    def is_well_known(self, link: Link) -> bool:
        """Whether a link stays on a much visited site's own pages."""
        from tellwhy.detect.url.domains import Service, is_reserved, service_of

        if link.platform or service_of(link.host, link.domain) is not Service.NONE:
            return False
        band: int = self.knowledge.model("popularity").band(link.domain)
        return band >= _WELL_KNOWN_BAND and not is_reserved(link.domain)


def gather(batch: Batch) -> Sequence[Examined]:
    return [Examined(artifact, artifact.content, batch.knowledge) for artifact in batch.artifacts]


def outside_links(addresses: Iterable[str]) -> list[Link]:
    """Those of the addresses that lead out of the reader's computer and private network."""
    links = [read_link(a) for a in addresses if has_scheme(a) or a.startswith("//")]
    if not links:
        return []
    from tellwhy.detect.url.domains import is_internal

    return [link for link in links if link and link.host and not is_internal(link.host)]
