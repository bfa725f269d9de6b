"""Pretrained weights: where they are, and which they are."""

import os
from dataclasses import dataclass
from pathlib import Path

from nbwlabel.data.stamps import remembered, sha256
from nbwlabel.errors import InputError

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Checkpoint:
    """The files of a model, and the Hugging Face repository that they come from by default."""

    repository: str
    files: tuple[str, ...]

    def find(self, folder: Folder | None) -> list[Path]:
        """The path of each file: in ``folder`` with nothing fetched, or else downloaded on first use."""
        if folder is None:
            return [self._download(name) for name in self.files]
        root = Path(folder)
        for place in (root / self._name, root):
            paths = [place / name for name in self.files]
            if all(path.is_file() for path in paths):
                return paths
        raise InputError(
            f"The weights folder {root} lacks {' and '.join(self.files)} of {self.repository}. "
            f"{self._advice}, and copy what is in 'weights' to that folder."
        )

    def _download(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        # Once a file is here the hub is never asked again, not even for a newer one.
        if isinstance(path := try_to_load_from_cache(self.repository, name), str):
            return Path(path)
        try:
            return Path(hf_hub_download(self.repository, name))
        except Exception as error:  # The hub's errors and its HTTP client's share no narrower base.
            raise InputError(
                f"Could not download the weights of {self.repository} ({type(error).__name__}). "
                f"{self._advice}, copy the folder 'weights' here, and give the strategy weights='weights'."
            ) from error

    @property
    def _name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def _advice(self) -> str:
        command = f"hf download {self.repository} {' '.join(self.files)} --local-dir weights/{self._name}"
        return f"On a machine with internet access run `{command}`"


def digest(path: Path) -> str:
    """The SHA-256 of a file, which is read again only once it has changed."""
    return remembered("sha256", [path], lambda new: [sha256(path) for _ in new])[0].hex()
