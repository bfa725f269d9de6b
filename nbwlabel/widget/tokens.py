"""How a packet names things without giving them away."""

import hmac
from collections.abc import Collection
from dataclasses import dataclass

from nbwlabel.data.samples import Samples
from nbwlabel.session.matching import positions_by_content


@dataclass(frozen=True)
class Tokens:
    """The names of one packet, whose random ``salt`` makes them differ from any other's.

    A sample's token comes from its content alone, because an id such as a record number could be guessed
    from its hash. Identical samples are numbered in the order of their ids, which survives reordering.
    """

    salt: str

    def of_text(self, text: str) -> str:
        return hmac.digest(self.salt.encode(), text.encode(), "sha256")[:12].hex()

    def of_sample(self, data: Samples, position: int) -> str:
        content = data.hashes[position]
        return f"{self.of_text(content)}-{_twins(data, content).index(position)}"

    def find(self, data: Samples, tokens: Collection[str]) -> dict[str, int]:
        """Where each token's sample stands in this data, if it is there with the same content."""
        wanted = {token.partition("-")[0] for token in tokens}
        return {
            token: position
            for content in positions_by_content(data)
            if (digest := self.of_text(content)) in wanted
            for rank, position in enumerate(_twins(data, content))
            if (token := f"{digest}-{rank}") in tokens
        }


def _twins(data: Samples, content: str) -> list[int]:
    return sorted(positions_by_content(data)[content], key=lambda position: str(data.ids[position]))
