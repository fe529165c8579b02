import bz2
import gzip
import io
import lzma
import shutil
import subprocess
import tarfile
import zipfile
from functools import partial

import pytest

from tellwhy.read.inputs import read_input
from tests.attachments import builders as b
from tests.attachments.containers import (
    encrypted_zip,
    iso_of,
    sevenzip_of,
    tar_of,
    udf_descriptors,
    udf_of,
    winmail_of,
    zip_of,
)

FILES = {"notes.txt": b"Hello", "run.ps1": b.DROPPER}
PACKERS = {
    "zip": zip_of,
    "zip with bzip2": partial(zip_of, method=zipfile.ZIP_BZIP2),
    "zip with LZMA": partial(zip_of, method=zipfile.ZIP_LZMA),
    "tar": tar_of,
    "tar.gz": partial(tar_of, compression="gz"),
    "tar.bz2": partial(tar_of, compression="bz2"),
    "tar.xz": partial(tar_of, compression="xz"),
    "7z": sevenzip_of,
    "iso": iso_of,
    "winmail.dat": winmail_of,
}


def verdicts(result):
    return {child.name: child.verdict for child in result.children}


def mailbox(count):
    return (b"From kim@fine.example Tue Jan  5 10:00:00 2027\n" + b.mail_with({}) + b"\n") * count


@pytest.mark.parametrize("packer", PACKERS)
def test_each_file_is_a_child_and_the_worst_decides(scanner, packer):
    result = scanner.scan(PACKERS[packer](FILES))
    assert (result.kind, result.verdict, result.complete) == ("archive", "malicious", True)
    assert verdicts(result) == {"notes.txt": "benign", "run.ps1": "malicious"}


def test_containers_nest_in_each_other(scanner):
    data = zip_of(FILES)
    for pack in PACKERS.values():
        data = pack({"inner": data})
    assert scanner.scan(data).verdict == "malicious"


@pytest.mark.parametrize(("ending", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_single_compressed_file_keeps_its_name(scan, ending, module):
    result = scan(f"run.ps1.{ending}", module.compress(b.DROPPER))
    assert ("run.ps1", "malicious") in [(part.name, part.verdict) for part in result.walk()]


@pytest.mark.parametrize("format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_long_names_in_a_tar_are_read(scanner, format):
    name = "földer/" * 30 + "run.ps1"
    assert verdicts(scanner.scan(tar_of({name: b.DROPPER}, format=format))) == {name: "malicious"}


def test_a_disc_image_may_have_udf_alone(scanner):
    image = udf_of(udf_descriptors("run.ps1", b.DROPPER))
    assert verdicts(scanner.scan(image)) == {"run.ps1": "malicious"}


def test_both_of_two_joined_zips_are_read(scanner):
    assert scanner.scan(zip_of(FILES) + zip_of({"a.txt": "Hello"})).verdict == "malicious"


@pytest.mark.parametrize(
    "data",
    [encrypted_zip(FILES), sevenzip_of(FILES, method=b"\x06\xf1\x07\x01")],
    ids=["zip", "7z"],
)
def test_an_encrypted_archive_is_unscanned_and_lists_its_files(scanner, data):
    result = scanner.scan(data)
    assert (result.verdict, result.error) == ("unscanned", "it is encrypted with a password")
    assert verdicts(result) == dict.fromkeys(FILES, "unscanned")


def test_a_damaged_member_costs_only_itself(scanner):
    data = zip_of(FILES, zipfile.ZIP_STORED).replace(b"Hello", b"Jello")
    assert verdicts(scanner.scan(data)) == {"notes.txt": "unscanned", "run.ps1": "malicious"}


def test_an_archive_of_unreadable_files_is_not_benign(scanner):
    result = scanner.scan(sevenzip_of(FILES, method=b"\x03\x04\x01"))
    assert result.verdict == "unscanned"
    assert "PPMd" in result.error


def test_a_7z_with_an_unknown_section_is_not_taken_for_empty(scanner):
    data = sevenzip_of(FILES).replace(b"\x01\x04\x06", b"\x01\x02\x06")
    assert scanner.scan(data).verdict == "unscanned"


def test_the_body_in_a_winmail_dat_is_judged_as_mail(scanner):
    body = scanner.scan(winmail_of({}, f"Please see {b.BAD}")).children[0]
    assert (body.kind, verdicts(body)) == ("mail", {b.BAD: "malicious"})


@pytest.mark.parametrize("packer", ["zip", "tar.gz", "7z"])
def test_a_takeout_export_gives_a_result_for_each_message(scanner, packer):
    files = {"Takeout/archive_browser.html": b.page("Hi"), "Takeout/Mail/All mail.mbox": mailbox(3)}
    results = list(scanner.scan_all([PACKERS[packer](files)]))
    assert [result.kind for result in results] == ["document", "mail", "mail", "mail"]
    assert results[-1].source.endswith("/Takeout/Mail/All mail.mbox#3")


def test_an_export_is_streamed():
    stream = io.BytesIO(gzip.compress(tar_of({"a.mbox": mailbox(50_000)}), compresslevel=0))
    assert next(iter(read_input(stream))).kind == "mail"
    assert stream.tell() < len(stream.getbuffer()) / 2


def test_a_few_messages_are_an_archive_and_many_are_an_export(scanner):
    def kinds(count):
        data = zip_of({f"{number}.eml": b.mail_with({}) for number in range(count)})
        return [result.kind for result in scanner.scan_all([data])]

    assert kinds(3) == ["archive"]
    assert kinds(120) == ["mail"] * 120


def test_an_attached_export_stays_inside_its_mail(scanner):
    result = scanner.scan(b.mail_with({"old.zip": zip_of({"a.mbox": mailbox(2)})}))
    assert [part.kind for part in result.walk()] == ["mail", "archive", "mail", "mail"]


def test_a_pst_that_cannot_be_opened_says_why(scanner):
    result = scanner.scan(b"!BDN\0\0\0\0SM" + bytes(600))
    assert (result.kind, result.verdict) == ("mail", "unscanned")
    assert "PST" in result.error


@pytest.mark.full
@pytest.mark.parametrize(
    "command",
    [
        "7z a packed.7z files",
        "7z a -ms=off -m0=BCJ -m1=LZMA packed.7z files",
        "7z a -m0=Delta:2 -m1=BZip2 packed.7z files",
        "genisoimage -J -o packed.iso files",
        "genisoimage -udf -o packed.iso files",
    ],
)
def test_archives_from_real_tools_give_their_files_back(scanner, tmp_path, command):
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")
    folder = tmp_path / "files" / "Ordner mit Umläuten"
    folder.mkdir(parents=True)
    for name, data in (FILES | {"code.png": b.saved(b.qr_image(b.BAD))}).items():
        (folder / name).write_bytes(data)
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    found = verdicts(scanner.scan(next(tmp_path.glob("packed.*"))))
    assert {name.rpartition("/")[2]: verdict for name, verdict in found.items()} == {
        "notes.txt": "benign",
        "run.ps1": "malicious",
        "code.png": "malicious",
    }
