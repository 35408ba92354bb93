"""Real `dask scheduler` and `dask worker` processes, our own workers, and moto's S3 server, all on loopback."""

import datetime
import json
import socket
import subprocess
import sys
from pathlib import Path

import boto3
import dask
import distributed
import pandas as pd
import pytest
import s3fs
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from moto.server import ThreadedMotoServer

import crawlrank
from crawlrank import CrawlrankError, InputError
from crawlrank.pipeline.runs.run_folder import RunFolder
from crawlrank.pipeline.stages.iteration.shards import shared_out
from crawlrank.pipeline.storage import locks
from tests.oracles import ROOT, command, links_of
from tests.pipeline.clusters import Running, dask_cluster
from tests.pipeline.readers import test_listings

EXAMPLE, SECRET = ROOT / "examples/crawl.csv", "not-a-real-secret-key"


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    s3fs.S3FileSystem.clear_instance_cache()  # they remember an earlier server
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        "AWS_ACCESS_KEY_ID": "not-a-real-key-id",
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        boto3.client("s3").create_bucket(Bucket="crawls")
        yield s3fs.S3FileSystem(use_listings_cache=False)
    server.stop()


@pytest.fixture(scope="module")
def client(s3, tmp_path_factory):
    with (
        dask_cluster(tmp_path_factory.mktemp("dask"), threads=(1, 2)) as cluster,
        distributed.Client(cluster.address, set_as_default=False) as client,
    ):
        client.wait_for_workers(2)
        yield client


@pytest.mark.parametrize("options", [{}, {"method": "power"}, {"dangling": "uniform"}], ids=str)
def test_a_cluster_gives_the_bits_of_the_threaded_run(client, dump, here, options):
    options = options | ({"seeds": dump.seeds} if "dangling" in options else {})
    dump.assert_same_bits(crawlrank.run(dump.path, out="out", client=client, **options), **options)


def test_all_workers_pass_over_the_blocks_for_the_structure(client, dump, here, monkeypatch):
    dump.threaded()  # searched whole
    monkeypatch.setattr("crawlrank.graphs.structure.search.COPIED_LINKS", 0)
    with distributed.get_task_stream(client) as stream:
        dump.assert_same_bits(crawlrank.run(dump.path, out="s3://crawls/passes", client=client))
    tasks = [task for task in stream.data if dask.utils.key_split(task["key"]) == "structure"]
    assert len(tasks) > 10
    assert len({task["worker"] for task in tasks}) == 2
    assert max(task["nbytes"] for task in tasks) < 10_000  # even a bitmap takes 15,000 bytes


def test_each_iteration_is_two_small_tasks_a_worker(client, dump, here, monkeypatch):
    # On a slow machine a checkpoint would fall due, with tasks of its own.
    monkeypatch.setattr("crawlrank.pipeline.stages.iteration.checkpoints.CHECKPOINT_SECONDS", float("inf"))

    def tasks(iterations):
        with distributed.get_task_stream(client) as stream:
            crawlrank.run(dump.path, out="out", scheduler=client.scheduler.address, iterations=iterations)
        return stream.data

    tasks(1)
    few, many = tasks(5), tasks(25)
    assert len(many) - len(few) == 20 * 2 * 2
    assert len({task["worker"] for task in many}) == 2
    # The two tasks that write the tables each return a part of the report, which has a limit of its own.
    *others, report_tables, page_index = sorted(task["nbytes"] for task in many)
    assert max(others) < 100_000 and report_tables < 700_000  # the vector is 1 MB
    assert report_tables + page_index < 5_000_000


def test_the_client_loads_no_links_and_no_vector(client, dump, here, monkeypatch):
    monkeypatch.setattr(
        "crawlrank.pipeline.storage.array_files.Batches.__init__", lambda *_: pytest.fail("arrays on the client")
    )
    with distributed.Client(client.scheduler.address):  # an open client is used unasked
        assert crawlrank.run(dump.path, out="out").summary["links"] == 600_000


def test_a_bad_row_on_a_worker_is_reported_as_usual(client, here):
    Path("links.csv").write_text("source,target\na,b\nc,\n")
    done = command("run", "links.csv", "--scheduler", client.scheduler.address)
    assert done.returncode == 2
    assert "links.csv, line 3" in done.stderr


def test_standard_input_reaches_the_workers(client, here):
    with EXAMPLE.open() as links:
        assert command("run", "/dev/stdin", "--scheduler", client.scheduler.address, stdin=links).returncode == 0


def test_a_port_that_is_not_a_schedulers(here):
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        pytest.raises(InputError, match="cannot connect"),
    ):
        crawlrank.run(EXAMPLE, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")


def test_blocks_are_shared_out_by_links():
    assert shared_out([20_000_000] + [300_000] * 40, [1, 1]) == [[0], list(range(1, 41))]
    assert list(map(len, shared_out([300_000] * 40, [1, 3]))) == [10, 30]
    assert shared_out([5], [1, 1]) == [[0]]


def test_inputs_and_results_on_s3(client, s3, dump, here):
    s3.put(f"{dump.path}/", "crawls/dump/", recursive=True)
    done = command("run", "s3://crawls/dump", "--out", "s3://crawls/run", "--scheduler", client.scheduler.address)
    assert done.returncode == 0, done.stderr
    dump.assert_same_bits(crawlrank.open_run("s3://crawls/run"))
    assert pd.read_parquet("s3://crawls/run/ranks.parquet").equals(dump.threaded().ranks)
    assert list(here.iterdir()) == []
    assert SECRET not in done.stdout + done.stderr
    assert not any(SECRET.encode() in s3.cat_file(path) for path in s3.find("crawls/run"))

    again = crawlrank.run("s3://crawls/dump/*.parquet", out="s3://crawls/run", warm_start="s3://crawls/run")
    assert again.summary["reused"] == ["ingest", "partition", "structure"]
    assert again.summary["iterations"] < 5


def test_common_crawl_listings_on_s3(s3, here):
    folder = f"s3://crawls/{test_listings.FOLDER}"
    for name, content in test_listings.web_graph().items():
        s3.pipe(f"{folder}/{name}", content)
    assert links_of(crawlrank.run(test_listings.listings_in(folder), out="out")) == test_listings.LINKS
    s3.rm(f"{folder}/edges/part-1.txt.gz")
    with pytest.raises(InputError, match=rf"it lists {folder}/edges/part-1\.txt\.gz, which is not there"):
        crawlrank.run(test_listings.listings_in(folder), out="out")


def test_a_changed_object_is_read_again(s3):
    for text, pages in (b"1 2\n", {1, 2}), (b"1 3\n", {1, 3}):
        s3.pipe("crawls/small.txt", text)
        assert set(crawlrank.run("s3://crawls/small.txt", out="s3://crawls/small").ranks["node"]) == pages
    assert len(s3.ls("crawls/small/graph")) == 1
    with pytest.raises(InputError, match="no such file"):
        crawlrank.run("s3://crawls/absent.txt", out="s3://crawls/small")
    with pytest.raises(InputError, match="cannot write to s3://absent/run"):
        crawlrank.run(EXAMPLE, out="s3://absent/run")


def test_on_s3_a_second_run_is_refused_and_a_dead_one_blocks_nobody(s3, here):
    first = Running("rank", EXAMPLE, "--out", "s3://crawls/locked")
    with pytest.raises(InputError, match="another run is writing"):
        crawlrank.run(EXAMPLE, out="s3://crawls/locked")
    first.process.kill()
    first.finish()
    assert "structure" in crawlrank.run(EXAMPLE, out="s3://crawls/locked").summary["reused"]


def test_on_s3_a_silent_lease_is_taken_over_and_its_holder_cannot_commit(s3, monkeypatch):
    monkeypatch.setattr(locks, "HEARTBEAT_SECONDS", 0.2)
    monkeypatch.setattr(locks, "LEASE_SECONDS", 1)
    foreign = json.dumps({"token": "other", "machine": "elsewhere", "pid": 1}).encode()
    s3.pipe("crawls/lease/.crawlrank/lock", foreign)
    before = crawlrank.run(EXAMPLE, out="s3://crawls/lease").summary

    monkeypatch.setattr(locks, "HEARTBEAT_SECONDS", 1000)
    commit = RunFolder.commit
    monkeypatch.setattr(
        RunFolder, "commit", lambda *given: (s3.pipe("crawls/lease/.crawlrank/lock", foreign), commit(*given))
    )
    with pytest.raises(CrawlrankError, match="another took over"):
        crawlrank.run(EXAMPLE, out="s3://crawls/lease", damping=0.5)
    assert crawlrank.open_run("s3://crawls/lease").summary == before


def test_credentials_in_a_url_reach_no_output(s3, here):
    s3.pipe("crawls/signed.csv", EXAMPLE.read_bytes())
    signed = boto3.client("s3").generate_presigned_url("get_object", {"Bucket": "crawls", "Key": "signed.csv"})
    s3.chmod("crawls/signed.csv", "public-read")
    for url, status in (
        (signed, 0),
        (signed.replace("signed.csv", "absent.csv"), 2),
        ("s3://not-a-real-key-id:a/b@crawls/x", 2),
    ):
        done = command("run", url, "--out", "out")
        assert done.returncode == status, done.stderr
        written = b"".join(path.read_bytes() for path in here.rglob("*") if path.is_file())
        assert b"not-a-real-key-id" not in written + (done.stdout + done.stderr).encode()


def test_tls_settings_are_dasks_own(here, monkeypatch):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=localhost")
    day, now = datetime.timedelta(days=1), datetime.datetime.now(datetime.UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day).sign(
        key, hashes.SHA256()
    )
    pem = serialization.Encoding.PEM
    Path("all.pem").write_bytes(
        certificate.public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "5s")
    with monkeypatch.context() as patch:
        patch.setenv("DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION", "True")
        for setting in "CA_FILE", "SCHEDULER__CERT", "WORKER__CERT", "CLIENT__CERT":
            patch.setenv(f"DASK_DISTRIBUTED__COMM__TLS__{setting}", str(here / "all.pem"))
        assert command("run", EXAMPLE, "--out", "own", "--workers", 1).returncode == 0
        with dask_cluster(here, threads=[1], protocol="tls") as cluster:
            assert command("run", EXAMPLE, "--scheduler", cluster.address).returncode == 0
            patch.undo()
            refused = command("run", EXAMPLE, "--scheduler", cluster.address)
    assert refused.returncode == 2
    assert "cannot connect to the scheduler tls://" in refused.stderr


def test_own_workers_listen_on_loopback_and_end_with_the_run(dump, here):
    running = Running("3", dump.path, "--out", "out", "--workers", 2)
    sockets = [each for process in (running.process, *running.children) for each in process.net_connections()]
    assert len(running.children) == 2
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
    assert running.finish()[0] == 0
    dump.assert_same_bits(crawlrank.open_run("out"))


def test_workers_from_a_script_with_no_main_guard(here):
    Path("script.py").write_text(f"import crawlrank\nprint(len(crawlrank.run({str(EXAMPLE)!r}, workers=2).ranks))\n")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("23\n", "")
