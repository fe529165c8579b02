import base64
import json
import math
import re
from pathlib import Path

import polars as pl
import pytest

import tellwhy
from tests.workbench.builders import connections, records, run

TRAIN = ("train", "data.csv", "--label", "label", "--out", "model")


@pytest.fixture(autouse=True)
def data():
    connections().write_csv("data.csv")
    connections(40, seed=1).write_csv("new.csv")


@pytest.fixture
def model():
    run(*TRAIN, "--model", "tree", "--scale", "zscore")


def test_train_selects_the_features_that_matter_and_gives_figures_with_intervals():
    (summary,) = records(*TRAIN, "--select", "hho", "--budget", 40, "--format", "json")
    assert summary["features"] == ["size", "protocol"]
    test = summary["test"]
    assert test["accuracy"] > 0.95
    for name in ("accuracy", "precision", "recall", "f1", "kappa", "roc_auc", "pr_auc"):
        low, high = test["intervals"][name]
        assert low <= test[name] <= high and low < high
    assert test["recall_at_1pct_false_alarms"] >= test["recall_at_0.1pct_false_alarms"] > 0.9


def test_predict_gives_labels_scores_and_reasons_that_add_up(model):
    truth = pl.read_csv("new.csv")
    truth.drop("label").select(reversed(truth.columns[:-1])).rename(str.upper).write_csv("in.csv")
    rows = records("predict", "model", "in.csv", "--format", "jsonl")
    assert [row["label"] for row in rows] == truth["label"].to_list()
    for row in rows:
        total = row["base"] + sum(reason["weight"] for reason in row["reasons"])
        assert total == pytest.approx(math.log(row["score"] / (1 - row["score"])), abs=0.01)
    attack = next(row for row in rows if row["label"] == "attack")
    assert "protocol is udp, which points to attack." in [r["text"] for r in attack["reasons"]]


def test_every_method_explains_in_one_shape(model):
    explain = ("explain", "model", "new.csv", "--format", "json")
    accounts = [records(*explain, "--row", 3, "--method", m)[0] for m in ("shap", "lime", "rules")]
    accounts += [records(*explain, "--method", m)[0] for m in ("shap", "lime", "permutation")]
    assert len({tuple(account) for account in accounts}) == 1
    shap = accounts[0]
    assert shap["base"] + sum(f["weight"] for f in shap["features"]) == pytest.approx(shap["score"])
    assert records(*explain, "--row", 3, "--method", "lime")[0] == accounts[1]
    for whole in accounts[3:]:
        assert {feature["name"] for feature in whole["features"][:2]} == {"size", "protocol"}


def test_rules_are_in_the_units_of_the_table(model):
    text = run("explain", "model", "new.csv", "--method", "rules").stdout
    (rule,) = [line for line in text.splitlines() if line.endswith("THEN attack")]
    assert float(re.search(r"size > ([\d.]+)", rule)[1]) == pytest.approx(400, abs=15)
    assert "protocol is udp" in rule or "protocol is not tcp" in rule
    assert "precision 100.0%" in text


def test_one_row_is_enough_for_lime_and_rules(model):
    connections(1).write_csv("one.csv")
    assert "size = 637" in run("explain", "model", "one.csv", "--row", 0, "--method", "lime").stdout
    assert "THEN" in run("explain", "model", "one.csv", "--row", 0, "--method", "rules").stdout


def test_the_report_has_every_plot_and_keeps_text_as_text():
    hostile = "<script>$\\x{\x01"
    table = connections().with_columns(serial=pl.int_range(300)).rename({"size": hostile})
    table.write_csv("data.csv")
    run(*TRAIN, "--model", "tree", "--select", "importance", "--report", "report.html")
    page = Path("report.html").read_text()
    plots = dict(re.findall(r'<img alt="(.*?)" src="data:image/svg\+xml;base64,(.*?)"', page))
    assert list(plots) == [
        *("Confusion matrix", "ROC curve", "Precision-recall (PR) curve"),
        *("Convergence of the search", "SHAP summary", "Permutation importance"),
        *("Waterfall", "Decision tree", "Decision boundary"),
    ]
    assert "serial (identifier: row numbers)" in page
    drawn = base64.b64decode(plots["Waterfall"]).decode()
    for text in (page, drawn):
        assert "&lt;script&gt;" in text and "<script" not in text and "\x01" not in text


@pytest.mark.full
def test_auto_trains_the_winner_of_its_leaderboard():
    (summary,) = records(*TRAIN, "--model", "auto", "--format", "json")
    scores = {standing["model"]: standing["f1"] for standing in summary["leaderboard"]}
    assert scores[summary["model"]] == max(scores.values()) > scores["bayes"]


def test_settings_can_be_fixed_or_searched():
    settings = ("--set", "max_depth=1,none", "--set", "criterion=entropy")
    (summary,) = records(*TRAIN, "--model", "tree", *settings, "--format", "json")
    assert summary["settings"] == {"criterion": "entropy", "max_depth": None}


def test_the_same_seed_writes_the_same_file():
    files = []
    for seed in (1, 1, 2):
        run(*TRAIN, "--model", "linear", "--seed", seed)
        files.append(Path("model").read_bytes())
    assert files[0] == files[1] != files[2]


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        (connections().rename({"label": "kind"}), (), "columns are: size, protocol, noise0"),
        (connections().with_columns(label=pl.lit("normal")), (), "'normal' in 'label': one class"),
        (connections(5), (), "too few rows: 5"),
        (connections().clear(), (), "too few rows: 0"),
        (connections().with_columns(label="noise0"), (), "too many for classes"),
        (connections().select("label", id=pl.int_range(300)), (), "'id' is left out (identifier"),
        (connections(), ("--group", "host"), "no column 'host'"),
        (connections(), ("--model", "oracle"), "no model 'oracle'"),
        (connections(), ("--model", "tree", "--set", "depth=3"), "no setting 'depth'"),
        (connections(), ("--model", "tree", "--set", "max_depth=deep"), "'max_depth'"),
        (connections(), ("--benign", "fine"), "No row is labelled 'fine'"),
        (connections(), ("--report", "data.csv"), "named twice"),
    ],
)
def test_bad_training_input_is_named_and_nothing_is_written(table, arguments, message):
    table.write_csv("data.csv")
    assert message in run(*TRAIN, *arguments, status=2).stderr
    assert not Path("model").exists()


@pytest.mark.parametrize("command", [("predict",), ("explain", "--method", "rules", "--row", 3)])
def test_a_dash_is_standard_input(model, command):
    piped = run(*command, "model", "-", stdin=Path("new.csv").read_bytes())
    assert piped.stdout == run(*command, "model", "new.csv").stdout


def test_columns_are_found_however_their_words_are_joined(model):
    spaced = pl.read_csv("new.csv").rename({"noise0": "Noise 0", "noise1": "NOISE_1"})
    spaced.write_csv("spaced.csv")
    assert run("predict", "model", "spaced.csv").stdout == run("predict", "model", "new.csv").stdout


def test_piped_texts_are_a_table_if_a_header_names_them_and_else_lines():
    def names(piped):
        answers = run("predict", "text", "-", "--format", "jsonl", stdin=piped).stdout
        return [json.loads(line)["name"] for line in answers.splitlines()]

    assert names("id,Text\n1,Hi there\n2,Bye\n") == names("Hi there\nBye\n") == ["Hi there", "Bye"]


def test_labels_are_not_taken_for_the_texts():
    Path("labels.csv").write_text("label\nham\nspam\n")
    assert "Name the text column" in run("predict", "text", "labels.csv", status=2).stderr


def test_dates_that_a_spreadsheet_saved_as_numbers_are_left_out():
    days = connections().with_columns(day=45_000 + pl.int_range(pl.len()) // 7)
    left_out = tellwhy.train(days, "label", model="tree").summary["left_out"]
    assert left_out == {"day": "identifier: timestamps"}


@pytest.mark.parametrize(
    "command",
    [
        ("train", "absent.csv", "--out"),
        ("train", "absent.csv", "--out", "model", "--report"),
        ("audit", "text", "absent.csv", "--report"),
        ("audit", "text", "absent.csv", "--save"),
        ("harden", "text", "absent.csv", "--out"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_before_the_data_is_read(command):
    assert "Cannot write to data.csv" in run(*command, "data.csv/out", status=2).stderr
    assert "must name a file" in run(*command, "-", status=2).stderr


def test_bad_input_to_a_model_is_named(model):
    connections(3).drop("size").write_csv("lacking.csv")
    connections(3).with_columns(size=pl.lit("big")).write_csv("words.csv")
    Path("damaged").write_bytes(Path("model").read_bytes()[:-8])
    for arguments, message in {
        ("predict", "model", "lacking.csv"): "lacks the column 'size'",
        ("predict", "model", "words.csv"): "'size' holds text such as 'big'",
        ("predict", "model", "absent.csv"): "no file or folder named absent.csv",
        ("predict", "url", "absent.csv"): "no file or folder named absent.csv",
        ("predict", "damaged", "new.csv"): "damaged",
        ("explain", "model", "new.csv", "--row", 40): "no row 40: the data has 40 rows",
    }.items():
        assert message in run(*arguments, status=2).stderr


def test_an_interrupted_run_leaves_the_earlier_model_whole(model, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr("os.fsync", interrupt)
    run(*TRAIN, "--model", "linear", status=130)
    assert tellwhy.load_model("model").summary["model"] == "tree"
