"""Replacement words from a pretrained model, named on Hugging Face or kept in a folder."""

import functools
import os
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from docscore.transforms.core.arrays import Array
from docscore.transforms.core.errors import DocscoreError

from . import extras
from .pages import Pages
from .text import Suggest, letters_of

_CANDIDATES = 5
_RANKED = 50  # searched for candidates; the nearest are mostly other spellings of the word itself
_WINDOW = 48  # words of context
_EMBEDDING_NAMES = ("word_embeddings.weight", "tok_embeddings.weight", "wte.weight", "embeddings")

_loading = threading.Lock()


def load(kind: str, model: str) -> Suggest:
    """Return the model for `embedding` or `masked-lm`, loading it once per process."""
    with _loading:
        return _load(kind, model)


@functools.cache
def _load(kind: str, model: str) -> Suggest:
    extras.require("embeddings" if kind == "embedding" else "masked-lm", f"The shift {kind}")
    try:
        return _NearWords(model) if kind == "embedding" else _WordsInContext(model)
    except Exception as error:  # these libraries raise bare Exceptions, too
        cause = str(error).strip().partition("\n")[0]
        raise DocscoreError(f"Cannot load {model} for the shift {kind}: {cause}") from None


class _Vocabulary:
    """The tokens that are whole words."""

    def __init__(self, tokenizer: Any) -> None:
        decoded = tokenizer.decode_batch([[token] for token in range(tokenizer.get_vocab_size())])
        words = {token: text.strip() for token, text in enumerate(decoded)}
        words = {token: word for token, word in words.items() if word.isalpha() and len(word) > 2}
        encoded = zip(words, _encode(tokenizer, words.values()), strict=True)
        self.tokens = np.array([token for token, pieces in encoded if pieces == [token]])
        self._words = [words[token] for token in self.tokens]

    def best(self, scores: Array, word: str) -> list[str]:
        """Return the best other words in the same script, given a score for each of `tokens`."""
        top = np.argpartition(-scores, min(_RANKED, len(scores) - 1))[:_RANKED]
        ranked = (self._words[index].lower() for index in top[np.argsort(-scores[top])])
        fitting = (
            other
            for other in dict.fromkeys(ranked)
            if other.casefold() != word.casefold() and _script(other) == _script(word)
        )
        return list(fitting)[:_CANDIDATES]


def _encode(tokenizer: Any, words: Iterable[str]) -> list[list[int]]:
    # The space makes a byte-level tokenizer take each as the start of a word.
    encodings = tokenizer.encode_batch([f" {word}" for word in words], add_special_tokens=False)
    return [encoding.ids for encoding in encodings]


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0] if word else ""


class _NearWords:
    """Suggests neighbours by cosine in a model's token embeddings, which needs no PyTorch."""

    def __init__(self, model: str) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(_model_file(model, "tokenizer.json"))
        self._tokenizer.no_padding()
        with safe_open(_model_file(model, "model.safetensors"), "numpy") as weights:
            names = [name for name in weights.keys() if name.endswith(_EMBEDDING_NAMES)]  # noqa: SIM118
            if not names:
                raise ValueError("it has no table of word embeddings")
            self._table = weights.get_tensor(names[0]).astype(np.float32)
        self._vocabulary = _Vocabulary(self._tokenizer)
        vectors = self._table[self._vocabulary.tokens]
        self._directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        self._near = functools.lru_cache(maxsize=100_000)(self._search)

    def __call__(self, pages: Pages, chosen: Array) -> Sequence[Sequence[str]]:
        words = pages.content.texts.take(chosen).to_pylist()
        return [self._near(letters_of(word).lower()) for word in words]

    def _search(self, word: str) -> list[str]:
        # A cased model may know `Rechnung` whole and `rechnung` only in pieces.
        pieces = min(_encode(self._tokenizer, [word, word.capitalize()]), key=len)
        if len(pieces) != 1 or pieces[0] not in self._vocabulary.tokens:
            return []  # what lies near the pieces of a word has nothing to do with it
        return self._vocabulary.best(self._directions @ self._table[pieces[0]], word)


def _model_file(model: str, name: str) -> str:
    from huggingface_hub import hf_hub_download

    return os.path.join(model, name) if os.path.isdir(model) else str(hf_hub_download(model, name))


class _WordsInContext:
    """Suggests what a masked language model predicts. As in BERT-Attack (Li et al., 2020), it sees
    the word, to stay close to it. Only a word that it would see in pieces is masked."""

    def __init__(self, model: str) -> None:
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        self._model, loaded = transformers.AutoModelForMaskedLM.from_pretrained(
            model, trust_remote_code=False, output_loading_info=True
        )
        if loaded["missing_keys"]:
            raise ValueError("it is not a masked language model, so its guesses would be random")
        self._vocabulary = _Vocabulary(self._tokenizer.backend_tokenizer)
        self._busy = threading.Lock()  # PyTorch already uses every core

    def __call__(self, pages: Pages, chosen: Array) -> Sequence[Sequence[str]]:
        page = pages.page_of_word[chosen]
        starts = chosen - (chosen - pages.first[page]) % _WINDOW
        suggestions = []
        for start in np.unique(starts):
            end = min(start + _WINDOW, pages.first[pages.page_of_word[start] + 1])
            words = pages.content.texts[start:end].to_pylist()
            with self._busy:
                suggestions += self._suggest(words, chosen[starts == start] - start)
        return suggestions

    def _suggest(self, words: list[str], places: Array) -> list[list[str]]:
        import torch

        old = [letters_of(words[place]) for place in places]
        starts = [words[place].index(letters) for place, letters in zip(places, old, strict=True)]
        pieces = _encode(self._tokenizer.backend_tokenizer, old)
        for place, letters, tokens in zip(places, old, pieces, strict=True):
            if len(tokens) > 1:
                words[place] = words[place].replace(letters, self._tokenizer.mask_token, 1)
        encoded = self._tokenizer(
            " ".join(words), return_tensors="pt", truncation=True, max_length=512
        )
        with torch.inference_mode():
            scores = self._model(**encoded).logits[0].float().numpy()
        offsets = np.cumsum([0, *(len(word) + 1 for word in words)])
        suggestions = []
        for place, letters, start in zip(places, old, starts, strict=True):
            token = encoded.char_to_token(int(offsets[place]) + start)
            ranking = None if token is None else scores[token, self._vocabulary.tokens]
            suggestions.append([] if ranking is None else self._vocabulary.best(ranking, letters))
        return suggestions
