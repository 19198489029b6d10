"""A run's repository on the Hub, through the Hub's own client."""

import re
from io import BufferedReader
from pathlib import Path
from typing import Any

from nshtrainer import _native
from nshtrainer._config.optional import import_optional

_LONGEST_NAME = 96


def repository_name(project: str | None, name: str, run_id: str) -> str:
    """`project-name-id`, in the characters that the Hub allows."""
    # It is the id that keeps two runs apart, so a long name gives way to it.
    tail = _hyphenated(run_id)[:_LONGEST_NAME]
    head = _hyphenated(f"{project or ''} {name}")[: max(_LONGEST_NAME - len(tail) - 1, 0)]
    return _hyphenated(f"{head} {tail}") or "default-repo-name"


def _hyphenated(text: str) -> str:
    return "-".join(re.findall("[A-Za-z0-9]+", text))


class CheckpointFiles:
    """A checkpoint and its metadata, held open so that pruning them cannot spoil an upload."""

    def __init__(self, path: Path, metadata_path: Path | None, root: Path) -> None:
        self.path = path
        folder = "checkpoints" / path.parent.resolve().relative_to(root.resolve())
        self.remote_path = (folder / path.name).as_posix()
        self.metadata: dict[str, bytes] = {}
        self.checksum: str | None = None
        if metadata_path is not None:
            text = metadata_path.read_bytes()
            self.metadata[(folder / metadata_path.name).as_posix()] = text
            self.checksum = _native.config.parse_json(text, "metadata")["checkpoint_checksum"]
        self.file: BufferedReader = path.open("rb")


class Repository:
    """One model repository. Each method raises what the client raises."""

    def __init__(self, name: str, namespace: str | None = None, token: str | None = None) -> None:
        """Logs in."""
        self._api = self._client.HfApi(token=token)
        user = self._api.whoami()["name"]
        self.id = f"{namespace or user}/{name}"
        self._checksums: dict[str, str | None] = {}  # Of the checkpoints sent, by remote path.

    @property
    def _client(self) -> Any:
        return import_optional("huggingface_hub", "hub")

    @property
    def url(self) -> str:
        """Its page."""
        return f"{self._api.endpoint}/{self.id}"

    def create(self, *, private: bool) -> None:
        """Creates it, unless it exists."""
        self._api.create_repo(self.id, private=private, exist_ok=True)

    def send_config(self, tree: Any) -> None:
        """Uploads plain data as `config.json`."""
        text = _native.config.format_json(tree, 4)
        self._commit("Upload the config", [self._addition("config.json", text.encode())])

    def send_code(self, folder: Path) -> None:
        """Uploads a folder as `code/`."""
        self._api.upload_folder(
            repo_id=self.id,
            folder_path=folder,
            path_in_repo="code",
            ignore_patterns=["*.pyc", ".env", "*/.env"],
            commit_message="Upload the code",
        )

    def send_checkpoint(self, files: CheckpointFiles) -> None:
        """Uploads a checkpoint with its metadata, or has the Hub copy an equal one that it has."""
        sent = self._checksums.items()
        twin = next((path for path, sha in sent if sha and sha == files.checksum), None)
        with files.file:
            data = (
                self._addition(files.remote_path, files.file)
                if twin is None
                else self._client.CommitOperationCopy(twin, files.remote_path)
            )
            # A commit that seems to fail may still have replaced the file.
            self._checksums.pop(files.remote_path, None)
            metadata = [self._addition(*item) for item in files.metadata.items()]
            self._commit(f"Upload {files.remote_path}", [data, *metadata])
        self._checksums[files.remote_path] = files.checksum

    def _addition(self, remote_path: str, content: bytes | BufferedReader) -> Any:
        return self._client.CommitOperationAdd(remote_path, content)

    def _commit(self, message: str, operations: list[Any]) -> None:
        self._api.create_commit(self.id, operations, commit_message=message)
