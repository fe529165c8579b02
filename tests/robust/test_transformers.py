import pytest

import tellwhy

pytestmark = pytest.mark.full

WORDS = "good great fine bad awful poor film story the was really very".split()
TEXTS = ["the film was really good", "very awful story", "the story was really very poor " * 9]


@pytest.fixture
def folder_of(tmp_path):
    """Saves a tiny network with random weights, and a tokenizer for it."""
    import torch
    import transformers

    def save(family, head):
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
        side = "left" if family == "XLNet" else "right"
        vocabulary = {token: number for number, token in enumerate(tokens)}
        tokenizer = transformers.BertTokenizer(vocab=vocabulary, padding_side=side)
        sizes = {"vocab_size": len(tokens), "initializer_range": 1.0, "pad_token_id": 0}
        if family == "XLNet":
            sizes |= {"d_model": 8, "n_layer": 1, "n_head": 1, "d_inner": 8}
        else:
            sizes |= {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
            sizes |= {"intermediate_size": 8, "max_position_embeddings": 32}
        torch.manual_seed(0)
        network = getattr(transformers, family + head)(
            getattr(transformers, f"{family}Config")(**sizes)
        )
        for part in (network, tokenizer):
            part.save_pretrained(tmp_path / (family + head))
        return tmp_path / (family + head), network.eval(), tokenizer

    return save


@pytest.mark.parametrize("family", ["Bert", "Roberta", "XLNet"])
def test_a_folder_is_audited_by_gradients_and_its_outcomes_are_the_models_own(folder_of, family):
    folder, network, tokenizer = folder_of(family, "ForSequenceClassification")
    most = 512 if family == "XLNet" else 30

    def predicted(text):
        batch = tokenizer(text, truncation=True, max_length=most, return_tensors="pt")
        return int(network(**batch).logits.argmax())

    labels = [predicted(text) for text in TEXTS]
    done = tellwhy.audit(folder, {"text": TEXTS, "label": labels}, max_changed=0.6)
    assert (done["ranked_by"], done["clean_accuracy"]) == ("gradients", 1)
    assert done["cut_short"] == (family != "XLNet")
    for attempt, label in zip(done.attempts, labels, strict=True):
        assert (predicted(attempt.text) != label) == (attempt.outcome == "fooled")


def test_a_network_without_a_head_is_refused(folder_of):
    with pytest.raises(tellwhy.TellwhyError, match="no classification head"):
        tellwhy.audit(folder_of("Bert", "Model")[0], {"text": ["good"], "label": [1]})


def test_an_encoder_judges_similarity_and_the_report_names_it(folder_of):
    encoder = str(folder_of("Bert", "Model")[0])

    def outcome(floor):
        data = {"text": ["the film was good"], "label": [1]}
        options = {"encoder": encoder, "synonyms": "encoder", "min_similarity": floor}
        options["bugs"] = ["swap", "delete", "synonym"]
        done = tellwhy.audit(lambda texts: ["good" in text for text in texts], data, **options)
        assert done["similarity"] == done["synonyms"] == encoder
        return done.attempts[0].outcome

    assert (outcome(0), outcome(1)) == ("fooled", "held")
