"""What every network of texts promises."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tellwhy
from tests.commands import run

pytestmark = pytest.mark.full

SPAM, HAM = "garden river jackpot table orange", "garden river lunch table orange"


def log_odds(score):
    return math.log(score / (1 - score))


@pytest.fixture(scope="module", params=["cnn", "lstm", "bert", "roberta", "xlnet"])
def trained(request, train_network, make_messages):
    return train_network(request.param, make_messages(160))


@pytest.fixture(scope="module")
def saved(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.tellwhy"
    trained.save(path)
    return path


def test_it_learns_and_its_file_alone_predicts_the_same(trained, saved):
    assert trained.test["accuracy"] > 0.9
    assert [epoch["epoch"] for epoch in trained.summary["history"]] == [1, 2, 3, 4, 5]
    texts = [SPAM, HAM, "密码 пароль 🙂"]
    assert tellwhy.load_model(saved).predict(texts) == trained.predict(texts)


def test_a_score_does_not_depend_on_its_neighbours(trained):
    alone = trained.probabilities([SPAM])
    padded = trained.probabilities([SPAM, f"{HAM} bridge"])[:1]
    np.testing.assert_allclose(np.log(alone), np.log(padded), atol=1e-4)


def test_scan_points_at_the_word_and_its_reasons_add_up(saved):
    arguments = ["scan", "-", "--kind", "text", "--model", str(saved), "--format", "jsonl"]
    done = run(*arguments, stdin=f"{SPAM}\n{HAM}\n")
    spam, ham = map(json.loads, done.stdout.splitlines())
    assert (done.exit_code, spam["verdict"], ham["verdict"]) == (1, "suspicious", "benign")
    assert spam["reasons"][0]["evidence"].split(", ")[0] == "jackpot"
    total = spam["base"] + sum(reason["weight"] for reason in spam["reasons"])
    assert total == pytest.approx(log_odds(spam["model_score"]), abs=0.01)


def test_explain_shares_the_score_among_the_words(trained):
    account = trained.explain([HAM, SPAM], row=1)
    assert {share.name for share in account.features} == set(SPAM.split())
    assert max(account.features, key=lambda share: share.weight).name == "jackpot"
    total = account.base + sum(share.weight for share in account.features)
    assert total == pytest.approx(log_odds(account.score), abs=0.01)


@pytest.mark.parametrize("method", ["shap", "lime"])
def test_the_whole_model_is_explained_by_its_words(cnn, make_messages, method):
    account = cnn.explain(make_messages(4), method=method)
    assert account.features[0].name in ("jackpot", "lunch")


def test_padding_does_not_push_a_threat_out_of_view(cnn):
    (answer,) = cnn.predict([f"{HAM} " * 40 + f"{SPAM} " * 5 + f"{HAM} " * 40])
    assert answer.label == "spam"
    assert "jackpot" in answer.reasons[0].evidence


@settings(max_examples=15)
@given(st.text() | st.just("[PAD]"))
def test_any_text_gets_reasons_that_add_up(cnn, text):
    (answer,) = cnn.predict([f"x{text}"])
    total = answer.base + sum(reason.weight for reason in answer.reasons if not reason.rule)
    assert total == pytest.approx(log_odds(answer.score), abs=0.01)


def test_a_lone_surrogate_is_read_as_a_question_mark(cnn):
    features = cnn.model.encode({"text.words": ["jackpot \ud800", "jackpot ?"]})
    assert features[0] == features[1]


def test_three_classes(train_network, make_messages):
    model = train_network("cnn", make_messages(150, ("spam", "ham", "smishing")))
    texts = [HAM, SPAM, "garden password river table"]
    assert [answer.label for answer in model.predict(texts)] == ["ham", "spam", "smishing"]
    account = model.explain(texts, row=2)
    assert (account.toward, account.features[0].name) == ("smishing", "password")


def test_the_same_seed_gives_the_same_model(cnn, train_network, make_messages):
    again = train_network("cnn", make_messages(160), max_tokens=16)
    assert again.predict([SPAM, HAM]) == cnn.predict([SPAM, HAM])


def test_it_reads_repaired_text_unless_told_not_to(cnn, train_network, make_messages):
    texts = [SPAM, SPAM.replace("jackpot", "j\u0430ckp\u043et")]
    plain, disguised = cnn.probabilities(texts)[:, 1]
    assert disguised == plain
    plain, disguised = train_network("cnn", make_messages(160), repair=False).probabilities(texts)
    assert disguised[1] < plain[1]


def test_the_report_draws_the_epochs_and_the_words(cnn, tmp_path):
    cnn.write_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Loss by epoch" in page
    assert "What each word adds" in page


def test_a_model_file_cannot_name_code_to_fetch(train_network, make_messages, tmp_path):
    model = train_network("bert", make_messages(40), epochs=1)
    named = ("_attn_implementation_internal", "attn_implementation", "experts_implementation")
    model.model.encoders[0].config["settings"] |= dict.fromkeys(named, "no such code")
    model.save(tmp_path / "model.tellwhy")
    assert tellwhy.load_model(tmp_path / "model.tellwhy").predict([SPAM]) == model.predict([SPAM])
