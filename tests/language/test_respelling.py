import pytest
from hypothesis import given
from hypothesis import strategies as st

from tellwhy import repair
from tellwhy.language.vocabulary import slip_between, vocabulary


@pytest.mark.parametrize(
    "written",
    ["pasword", "passwrod", "passwprd", "passwoord", "passxword", "passw ord", "p assword"],
)
def test_a_split_or_mistyped_word_is_mended_and_is_no_evidence(written):
    repaired = repair(f"Enter your {written}, {written.upper()} or {written.capitalize()} here")
    assert repaired.text == "Enter your password, PASSWORD or Password here"
    assert (repaired.disguises, repaired.mended) == ((), 3)


def test_neighbours_decide_whether_a_rare_word_is_a_slip():
    assert repair("Ring now to clam your prize").text == "Ring now to claim your prize"
    assert repair("Happy as a clam in a bay").text == "Happy as a clam in a bay"


@pytest.mark.parametrize(
    "text",
    [
        "See paypai.example/pasword or write to acount@exampel.org",
        "König and Anelka run cPanel on AWS",
        "We may be in to see a part of it",
        "Dziękuję za wczorajsze spotkanie, prześlę dokumenty jutro rano, pozdrawiam serdecznie",
        "Wir senden Ihnen die bestellten Waren morgen, wenden Sie sich an uns. " * 8,
    ],
)
def test_addresses_names_and_other_languages_are_left_alone(text):
    assert repair(text).text == text


@given(st.lists(st.sampled_from(["acc ount", "verfiy", "İ", "𝐚", "\n", ".", "  ", "'", "the"])))
def test_mending_keeps_every_mark_and_line(pieces):
    text = " ".join(pieces)
    mended = repair(text).text
    assert [c for c in mended if c in ".\n'"] == [c for c in text if c in ".\n'"]


@pytest.mark.parametrize("token", [b"teh", b"acount", b"verfy", b"bnak", b"xz", b"passwoord"])
def test_the_index_finds_every_word_that_is_one_slip_away(token):
    words = vocabulary()
    slips = ((word, slip_between(word, token)) for word in words.commonness)
    assert words.near(token) == [(word, slip) for word, slip in slips if slip is not None] != []
