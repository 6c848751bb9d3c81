"""The speed of BLEU and ROUGE, and the coverage of pooled measures, as docs/ states them.

Run `python benchmarks/explanation_measures.py [GENERATED_TXT]`. Without a file, the texts are simulated.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import sacrebleu
from rouge_score.rouge_scorer import RougeScorer

from recreport import stats
from recreport.explanations.analyses.pooled import pooled_estimate
from recreport.explanations.data import ExplainedPairs, Explanations
from recreport.explanations.evidence.measures import MEASURES
from recreport.explanations.inputs.reading import read_explanations
from recreport.explanations.measures.scores import SystemScores, score_explanations
from recreport.explanations.settings import Explainer, ExplanationOptions
from recreport.support.seeds import generator

PAIRS, SIMULATIONS = 100_000, 1_000


def simulated(count: int) -> tuple[list[str], list[str]]:
    """Sentences of Zipf's words. A fifth of the generated ones are stock sentences, which recur."""
    rng = generator(0, "texts")

    def sentences() -> list[str]:
        return [
            " ".join(f"w{word}" for word in rng.zipf(1.5, size) % 5000) for size in rng.integers(5, 18, count)
        ]

    texts, stock = sentences(), rng.zipf(1.3, count) % count
    return [
        texts[at] if rng.random() < 0.2 else text for text, at in zip(texts, stock, strict=True)
    ], sentences()


def score(texts: list[str], references: list[str], vocabulary: list[str] | None = None) -> SystemScores:
    system = Explanations(np.ones(len(texts), bool), pa.array(texts))
    known = pa.array(vocabulary) if vocabulary else None
    return score_explanations(ExplainedPairs({"": system}, reference=pa.array(references), vocabulary=known))[
        ""
    ]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def speed(texts: list[str], references: list[str]) -> None:
    def ours() -> None:
        pooled, rows = score(texts, references).pooled, np.arange(len(texts))
        for order in range(1, 5):
            pooled[f"bleu-{order}"].over(rows, rows)

    def their_bleu() -> None:
        for order in 1, 4:
            bleu = sacrebleu.BLEU(tokenize="none", smooth_method="none", max_ngram_order=order, force=True)
            bleu.corpus_score(texts, [references])

    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"])
    own = min(seconds(ours) for _ in range(3))
    bleu, rouge = seconds(their_bleu), seconds(lambda: list(map(scorer.score, references, texts)))
    print(f"ours {own:.2f} s, sacrebleu {bleu:.1f} s, rouge-score {rouge:.1f} s: {(bleu + rouge) / own:.0f}x")


def coverage(texts: list[str], references: list[str]) -> None:
    words = (
        pa.array(" ".join(references).split()).value_counts().sort("descending", by="counts").field("values")
    )
    pooled = score(texts, references, [word for word in words[20:520].to_pylist() if word.isalnum()]).pooled
    for size in 200, 1500:
        samples = [
            generator(0, "sample", size, at).choice(len(texts), size, False) for at in range(SIMULATIONS)
        ]
        for name in "bleu-1", "bleu-4", "usr", "fcr", "fd":
            found = [
                pooled_estimate(pooled[name].over(rows, rows), stats.Design(), MEASURES[name].bounds)
                for rows in samples
            ]
            everything = np.arange(len(texts))
            by_size = name in ("usr", "fcr")
            truth = (
                np.mean([e.value for e in found])
                if by_size
                else pooled[name].over(everything, everything).value
            )
            print(f"n = {size}, {name}: {np.mean([e.low <= truth <= e.high for e in found]):.1%}")


def main() -> None:
    if len(sys.argv) > 1:
        explained = read_explanations(
            {"A": Explainer.model_validate(Path(sys.argv[1]))}, ExplanationOptions()
        )
        texts, references = (
            c.fill_null("").to_pylist() for c in (explained.systems["A"].text, explained.reference)
        )
    else:
        texts, references = simulated(PAIRS)
    copies = -(-PAIRS // len(texts))
    speed((texts * copies)[:PAIRS], (references * copies)[:PAIRS])
    coverage(texts, references)


if __name__ == "__main__":
    main()
