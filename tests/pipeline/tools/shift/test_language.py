import pytest

from tests.pipeline.tools.shift.study import read, refusal, shift, word, write

pytestmark = pytest.mark.external

EMBEDDINGS = "sentence-transformers/all-MiniLM-L6-v2"
MASKED_LM = "distilbert/distilbert-base-uncased"
TEXT = "Please pay the TOTAL of 12.50 by Monday, or call Berlin"
DAYS = {"Tuesday,", "Wednesday,", "Thursday,", "Friday,", "Saturday,", "Sunday,", "Mondays,"}
SWAPS = [("embedding", "--embedding-model", EMBEDDINGS), ("masked-lm", "--masked-lm", MASKED_LM)]


@pytest.fixture
def pages(tmp_path):
    words = [
        word(text, (50 * n, 0, 50 * n + 40, 10), "note") for n, text in enumerate(TEXT.split())
    ]
    return write(tmp_path / "in.parquet", [{"document_id": n, "words": words} for n in range(5)])


def values(folder):
    return [row["value"] for row in read(folder)]


@pytest.mark.parametrize(("kind", "flag", "model"), SWAPS)
def test_words_become_related_words_and_the_truth_follows(pages, tmp_path, kind, flag, model):
    output = tmp_path / "out"
    shift(pages, output, "--shift", f"{kind}:1,{kind}:0", flag, model)
    assert values(output / f"ground_truth/{kind}-0") == [TEXT] * 5
    texts = [[word["text"] for word in page["words"]] for page in read(output / f"pages/{kind}-1")]
    assert values(output / f"ground_truth/{kind}-1") == [" ".join(words) for words in texts]
    for words in texts:
        kept = [old for old, new in zip(TEXT.split(), words, strict=True) if old == new]
        assert kept == ["of", "12.50", "by", "or"]
        assert words[3].isupper()
    assert sum(words[7] in DAYS for words in texts) >= 3


@pytest.mark.parametrize(("kind", "flag", "model"), SWAPS)
def test_a_folder_gives_what_the_name_gives_on_any_workers(pages, tmp_path, kind, flag, model):
    from huggingface_hub import hf_hub_download

    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(hf_hub_download(model, name))
    shift(pages, tmp_path / "name", "--shift", kind, flag, model, "--direct_num_workers=1")
    shift(pages, tmp_path / "folder", "--shift", kind, flag, tmp_path, "--direct_num_workers=3")
    assert read(tmp_path / "name/pages") == read(tmp_path / "folder/pages")


@pytest.mark.parametrize(("kind", "flag", "model"), SWAPS)
def test_a_folder_without_a_model_is_named(pages, tmp_path, kind, flag, model):
    message = refusal(pages, tmp_path / "out", "--shift", kind, flag, tmp_path, exit_code=1)
    assert f"Cannot load {tmp_path}" in message


def test_a_model_without_a_language_head_is_refused(pages, tmp_path):
    flags = ("--shift", "masked-lm", "--masked-lm", EMBEDDINGS)
    assert "not a masked language model" in refusal(pages, tmp_path / "out", *flags, exit_code=1)
