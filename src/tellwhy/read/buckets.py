"""S3-compatible storage, through fsspec. The endpoint and keys are those of any AWS client."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from operator import attrgetter
from typing import Any, BinaryIO

import aiohttp
import s3fs
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from tellwhy.core.errors import TellwhyError
from tellwhy.read.spans import Span
from tellwhy.read.storage import Entry

_FETCHED_TOGETHER = 32
_PAGE_KEYS = 1000
_TROUBLE_WITH_ONE_OBJECT = {
    "NoSuchKey": "No such object",
    "AccessDenied": "Permission denied",
    "InvalidObjectState": "The object is archived, and must be restored first",
}


class Buckets:
    """Objects, as files in folders. Nothing is cached, and a listing is held a page at a time."""

    def find(self, path: str) -> Entry | None:
        bucket, key = _split(path)
        if not bucket:
            raise TellwhyError(f"{path} names no bucket.")
        with _reaching(path):
            # Keys that may read only what is under a prefix are refused the prefix itself.
            with suppress(FileNotFoundError, PermissionError):
                if key and not key.endswith("/"):
                    head = _call("head_object", path)
                    return Entry(self, path, path, "file", head["ContentLength"], head["ETag"])
            listed = _page(path, MaxKeys=1)
        is_folder = not key or listed.get("Contents") or listed.get("CommonPrefixes")
        return Entry(self, path, path, "folder") if is_folder else None

    def real(self, path: str) -> str:
        return f"s3://{'/'.join(_split(path))}"

    def listing(self, folder: Entry) -> Iterator[Entry]:
        root = f"s3://{_split(folder.path)[0]}/"
        after: dict[str, str] = {}
        while True:
            with _reaching(folder.path, one_object=True):
                page = _page(folder.path, MaxKeys=_PAGE_KEYS, **after)
            entries = [
                Entry(self, path, path, "file", found["Size"], found["ETag"], folder.path)
                for found in page.get("Contents", ())
                # A key that ends with a slash only marks a folder.
                if not (path := root + found["Key"]).endswith("/")
            ]
            for found in page.get("CommonPrefixes", ()):
                path = root + found["Prefix"]
                entries.append(Entry(self, path, path, "folder", folder=folder.path))
            yield from sorted(entries, key=attrgetter("path"))
            if not page.get("IsTruncated"):
                return
            after = {"ContinuationToken": page["NextContinuationToken"]}

    def open(self, file: Entry) -> BinaryIO:
        return Span(file, 0, file.size).open()

    def read(self, file: Entry, start: int, end: int) -> bytes:
        with _reaching(file.path, one_object=True):
            data: bytes = _filesystem().cat_file(file.address, start=start, end=end)
            if _call("head_object", file.address)["ETag"] != file.version:
                raise TellwhyError(f"{file.path} was replaced while it was being read.")
        return data

    def fetch(self, files: Sequence[Entry]) -> list[bytes | None]:
        """Many at once, since each request is mostly waiting."""
        addresses = [file.address for file in files]
        # Without a start, s3fs would first ask for each size.
        answers = _filesystem().cat_ranges(
            addresses, 0, None, batch_size=_FETCHED_TOGETHER, on_error="return"
        )
        return [answer if isinstance(answer, bytes) else None for answer in answers]

    @contextmanager
    def writing(self, path: str) -> Iterator[BinaryIO]:
        with _reaching(path):
            stream = _filesystem().open(self.real(path), "wb")
            try:
                yield stream
            except BaseException:
                stream.closed = True  # or it would be uploaded as it is when it is collected
                stream.discard()
                raise
            stream.close()

    def discard_drafts(self, path: str) -> None:
        """The pieces of an unfinished upload are in no listing, but are kept and charged for."""
        bucket, key = _split(path)
        with _reaching(path), suppress(OSError):  # Not all keys may do this.
            listed = _filesystem().call_s3("list_multipart_uploads", Bucket=bucket, Prefix=key)
            for upload in listed.get("Uploads", ()):
                if upload["Key"] == key:
                    _call("abort_multipart_upload", path, UploadId=upload["UploadId"])

    def remove(self, path: str) -> None:
        with _reaching(path):
            _call("delete_object", path)

    def __reduce__(self) -> str:
        return "BUCKETS"


BUCKETS = Buckets()


def _split(path: str) -> tuple[str, str]:
    bucket, _, key = path.partition("://")[2].partition("/")
    return bucket, key


def _call(method: str, path: str, **arguments: Any) -> Any:
    bucket, key = _split(path)
    return _filesystem().call_s3(method, Bucket=bucket, Key=key, **arguments)


def _page(folder: str, **arguments: Any) -> Any:
    bucket, key = _split(folder)
    prefix = key and key.removesuffix("/") + "/"
    return _filesystem().call_s3(
        "list_objects_v2", Bucket=bucket, Prefix=prefix, Delimiter="/", **arguments
    )


@cache
def _filesystem() -> Any:
    # Without keys, the client would otherwise ask a cloud's metadata address for some.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    return s3fs.S3FileSystem(use_listings_cache=False)


@contextmanager
def _reaching(path: str, *, one_object: bool = False) -> Iterator[None]:
    """Storage that fails ends the run, which can be resumed, instead of costing items."""
    try:
        yield
    except NoCredentialsError as error:
        raise TellwhyError(
            f"There are no keys for {path}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or"
            " AWS_EC2_METADATA_DISABLED=false to use this machine's role."
        ) from error
    except (BotoCoreError, aiohttp.ClientError, OSError, ValueError) as error:
        answer = error.__cause__
        code = answer.response["Error"].get("Code") if isinstance(answer, ClientError) else None
        if one_object and code in _TROUBLE_WITH_ONE_OBJECT:
            raise OSError(errno.EIO, _TROUBLE_WITH_ONE_OBJECT[code]) from error
        raise TellwhyError(f"Cannot reach {path}: {str(error).rstrip('.')}.") from error
