"""A real Dask cluster and a real S3 server, both on loopback."""

import io
import os
import select
import shutil
import socket
import subprocess
import sys
from contextlib import nullcontext

import polars as pl
import psutil
import pytest

from benchmarks.cluster import Cluster
from tellwhy import TellwhyError, Workers
from tellwhy.cli import scan as command
from tellwhy.cluster import resuming
from tellwhy.read import items
from tellwhy.read.inputs import find, read_found, storage_of
from tests.scale import samples
from tests.scale.jobs import SCANS, SEARCHES
from tests.scale.seaweed import client_settings, seaweed

pytestmark = pytest.mark.full
needs_s3 = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS's weed on PATH")


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s3")
    server = seaweed(folder) if shutil.which("weed") else nullcontext()
    with server as address, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        for name, value in client_settings(folder, address).items() if address else ():
            patch.setenv(name, value)
        yield address


@pytest.fixture(scope="module")
def s3(endpoint):
    import s3fs

    storage = s3fs.S3FileSystem(endpoint_url=endpoint, use_listings_cache=False)
    storage.mkdir("site")
    return storage


@pytest.fixture(scope="module")
def started(tmp_path_factory, endpoint):
    with Cluster(tmp_path_factory.mktemp("dask")) as cluster:
        # If the workers went by their own site, they would find little.
        cluster.home.mkdir()
        (cluster.home / "settings.toml").write_text('allowed_hosts = ["10.0.0.0/8"]')
        yield cluster


@pytest.fixture
def cluster(started):
    started.grow_to(2)
    return started


@pytest.mark.parametrize("job", SCANS + SEARCHES)
def test_a_cluster_gives_what_one_process_does(job, tellwhy, tmp_path, home, monkeypatch, cluster):
    job(tellwhy, tmp_path, home, monkeypatch, "--cluster", cluster.address)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_files_that_workers_cannot_see_are_sent_to_them(tellwhy, tmp_path, monkeypatch, cluster):
    folder = samples.write_mixed_folder(tmp_path / "mixed")
    samples.write_traffic(folder / "inner" / "conn.log")
    monkeypatch.chdir(tmp_path)
    scan = ["scan", "mixed", "--format", "jsonl"]
    alone = tellwhy(*scan).stdout
    assert tellwhy(*scan, "--cluster", cluster.address).stdout == alone
    # To each process, this is its own working folder.
    scan[1] = "/proc/self/cwd/mixed"
    sent = tellwhy(*scan, "--cluster", cluster.address).stdout
    assert sent.replace("/proc/self/cwd/", "") == alone


def test_even_short_work_reaches_every_worker(cluster):
    with Workers(cluster=cluster.address) as workers:
        assert len(set(workers.map(lambda _: os.getpid(), range(8)))) == 2


def test_workers_get_the_callers_rules_and_models(tellwhy, tmp_path, home, monkeypatch, cluster):
    for name in ("yara", "rules"):
        (home / name).mkdir(parents=True)
    (home / "yara" / "own.yar").write_text('rule word { strings: $a = "xyzzy" condition: $a }')
    (home / "rules" / "own.yaml").write_text(samples.RULE)
    model = samples.write_doubting_link_model(tmp_path / "links.tellwhy")
    (tmp_path / "note.txt").write_text("The word is xyzzy.")
    (tmp_path / "mail.eml").write_bytes(samples.MAILS[0])
    scan = ["scan", tmp_path / "note.txt", tmp_path / "mail.eml", "--model", model]
    monkeypatch.setattr(items, "RUN_BYTES", 1)
    shared = tellwhy(*scan, "--format", "jsonl", "--cluster", cluster.address).stdout
    assert shared == tellwhy(*scan, "--format", "jsonl").stdout
    assert shared != tellwhy(*scan[:3], "--format", "jsonl").stdout
    note, mail = samples.records(shared)
    assert note["verdict"] == "malicious"
    assert "site.own" in [reason["id"] for reason in mail["reasons"]]


def test_the_caller_listens_nowhere_and_the_servers_keep_to_loopback(cluster):
    def sockets(process):
        return set(process.net_connections())

    before = sockets(psutil.Process())
    with Workers(cluster=cluster.address) as workers:
        assert list(workers.map(str, [1, 2])) == ["1", "2"]
        assert "LISTEN" not in {one.status for one in sockets(psutil.Process()) - before}
    ends = [
        end
        for server in psutil.Process().children()
        for one in sockets(server)
        for end in (one.laddr, one.raddr)
    ]
    assert {end.ip for end in ends if end} == {"127.0.0.1"}


def test_a_worker_with_other_models_is_refused(monkeypatch, cluster):
    monkeypatch.setattr("tellwhy.cluster.dask_pool.edition", lambda: "0.0.1")
    with Workers(cluster=cluster.address) as workers, pytest.raises(TellwhyError, match="same"):
        list(workers.map(str, [1, 2]))


def test_a_worker_without_tellwhy_is_named(tellwhy, tmp_path, monkeypatch):
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare" / "tellwhy.py").write_text("raise ModuleNotFoundError('not here')")
    with Cluster(tmp_path) as cluster:
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "bare"))
        cluster.grow_to(1)
        refused = tellwhy("scan", samples.EXAMPLES / "mail", "--cluster", cluster.address)
    assert refused.exit_code == 2 and "lacks tellwhy (not here)" in refused.stderr


def test_a_scheduler_that_is_not_there_is_named(tellwhy, monkeypatch):
    monkeypatch.setattr("tellwhy.cluster.dask_pool.CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        for typed, cause in ((address, "Cannot reach"), (f"http://{address}", "no scheduler's")):
            refused = tellwhy("scan", samples.EXAMPLES / "mail", "--cluster", typed)
            assert refused.exit_code == 2 and cause in refused.stderr


@needs_s3
def test_a_bucket_is_scanned_as_a_folder_is(tellwhy, tmp_path, monkeypatch, s3, cluster):
    monkeypatch.setattr("tellwhy.read.buckets._PAGE_KEYS", 3)
    folder = samples.write_mixed_folder(tmp_path / "mixed")
    samples.write_traffic(folder / "conn.log")
    s3.put(str(folder), "site/mixed", recursive=True)
    s3.pipe("site/mixed-up.eml", samples.MAILS[0])
    on_disk = tellwhy("scan", folder, "--format", "jsonl").stdout
    for workers in ((), ("--cluster", cluster.address)):
        found = tellwhy("scan", "s3://site/mixed", "--format", "jsonl", *workers).stdout
        assert found == on_disk.replace(str(folder), "s3://site/mixed")


@needs_s3
def test_a_run_outlives_a_killed_worker_and_a_stop(tellwhy, tmp_path, monkeypatch, s3, cluster):
    links = samples.write_links(tmp_path / "links.txt", 9000)
    s3.put(str(links), "site/links.txt")
    scan = ["scan", "--kind", "url", "s3://site/links.txt", "--out", "s3://site/out.parquet"]
    whole_scan = command.scan_shared

    def troubled(*arguments):
        for number, task in enumerate(whole_scan(*arguments)):
            if number == 3:
                cluster.workers[0].kill()
            if number == 25:
                raise KeyboardInterrupt
            yield task

    with monkeypatch.context() as patch:
        patch.setattr(command, "scan_shared", troubled)
        patch.setattr(resuming, "PART_SECONDS", 0.5)
        assert tellwhy(*scan, "--cluster", cluster.address).exit_code == 130
    assert cluster.workers[0].wait() and not s3.exists("site/out.parquet")
    resumed = tellwhy(*scan, "--cluster", cluster.address)
    assert resumed.exit_code == 1 and "Resuming after" in resumed.stderr
    tellwhy("scan", "--kind", "url", links, "--out", tmp_path / "alone.parquet")
    alone = pl.read_parquet(tmp_path / "alone.parquet")
    alone = alone.with_columns(pl.col("source").str.replace(".*#", "s3://site/links.txt#"))
    assert pl.read_parquet(io.BytesIO(s3.cat("site/out.parquet"))).equals(alone)
    assert not s3.find("site/out.parquet.parts")


@needs_s3
def test_an_object_that_goes_costs_itself_and_one_that_changes_ends_the_run(s3):
    s3.pipe({f"site/live/{name}": samples.MAILS[0] * 20 for name in "abcd"})
    results = read_found(find("s3://site/live", None, storage_of("s3://")), None)
    assert next(results).error is None
    s3.rm_file("site/live/c")
    s3.pipe("site/live/d", samples.MAILS[1] * 200)
    assert [next(results).error for _ in "bc"] == [None, "no such object"]
    with pytest.raises(TellwhyError, match="replaced"):
        next(results)


@needs_s3
def test_the_upload_of_a_killed_run_is_removed(tellwhy, s3):
    def uploads():
        return s3.call_s3("list_multipart_uploads", Bucket="site").get("Uploads", [])

    s3.call_s3("create_multipart_upload", Bucket="site", Key="again.csv")
    assert uploads()
    tellwhy("scan", samples.EXAMPLES / "mail", "--out", "s3://site/again.csv")
    assert s3.exists("site/again.csv") and not uploads()


@needs_s3
@pytest.mark.parametrize(
    "arguments",
    [
        ["s3://site/none.eml"],
        ["s3://none/"],
        [samples.EXAMPLES / "mail", "--out", "s3://none/a.csv"],
    ],
)
def test_a_wrong_path_is_named(tellwhy, s3, arguments):
    refused = tellwhy("scan", *arguments)
    assert refused.exit_code == 2 and "none" in refused.stderr


@needs_s3
def test_missing_keys_are_named_and_not_looked_for(endpoint):
    with socket.create_server(("127.0.0.1", 0)) as stand_in:
        unset = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED")
        settings = {name: value for name, value in os.environ.items() if name not in unset}
        port = stand_in.getsockname()[1]
        settings["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = f"http://127.0.0.1:{port}"
        scan = [sys.executable, "-m", "tellwhy", "scan", "s3://site/"]
        refused = subprocess.run(scan, env=settings, capture_output=True, text=True)
        assert refused.returncode == 2 and "AWS_ACCESS_KEY_ID" in refused.stderr
        assert not select.select([stand_in], [], [], 0)[0]
