"""Ordinary faults in generators' files, and what their texts give away."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import recreport
from recreport.errors import UserError
from recreport.explanations.inputs import markers

TEXT = ["explanation-text", "threats"]


@pytest.fixture(scope="module")
def truth():
    """Sixty reviews of 14 words, none like another."""
    words = np.random.default_rng(0).choice(
        [f"w{letter}{other}" for letter in "abcdef" for other in "ghijk"], (60, 14)
    )
    users = [f"guest{n}" for n in range(60)]
    return pd.DataFrame({"user": users, "item": "inn", "reference": list(map(" ".join, words))})


def endings(truth, lengths):
    texts = [" ".join(text.split()[14 - size :]) for text, size in zip(truth.reference, lengths, strict=True)]
    return truth.assign(text=texts)


def verdict(report):
    return report.pages["explanation-text"].effects.comparisons[0].claim.verdict


def test_a_decoders_markers_are_not_words(written, truth):
    plain = endings(truth, [7] * 60)
    systems = {"A": plain, "B": plain.assign(text="<s>" + plain.text + "</s> <pad> [PAD]<|endoftext|>")}
    assert written(TEXT, explanations=systems).row("rouge-l", "mean", "B").value == pytest.approx(2 / 3)
    as_written = written(TEXT, explanations=systems, explanation_options={"tokenizer": "whitespace"})
    assert as_written.row("length", "mean", "B").value == 9


def test_page_one_counts_the_trimmed_texts(written, truth):
    plain = endings(truth, [7] * 60)
    tagged = plain.assign(text=plain.text.mask(plain.index < 15, "Answer: <b><u>" + plain.text + "</u></b>"))
    report = written(TEXT, explanations={"A": plain, "B": tagged})
    assert "remarks: 15 for B." in report.text("summary")


def test_text_beside_a_prediction_may_be_the_review(written, truth):
    table = endings(truth, [7] * 60).rename(columns={"text": "prediction", "reference": "text"})
    with pytest.raises(UserError, match="text: prediction, reference: text"):
        written(TEXT, explanations={"A": table})


def test_a_system_that_leaves_out_its_failures_does_not_win(written, truth):
    systems = {"A": endings(truth, [5] * 60), "B": endings(truth, [7, 7, 1] * 20)}
    systems["B"] = systems["B"][truth.index % 3 < 2]
    report = written(TEXT, explanations=systems)
    assert verdict(report) == "cannot tell"
    assert "B has no explanation for 33% of the pairs" in report.text("summary")
    assert report.pages["explanation-text"].against_controls.beats_controls
    assert verdict(written(TEXT, explanations=systems, accept={"missing-scores": "Sampled."})) == "better"


@pytest.mark.parametrize(("lengths", "expected"), [([14, 4, 6], "cannot tell"), ([14, 9, 10], "better")])
def test_a_win_must_hold_without_the_copied_references(written, truth, lengths, expected):
    systems = {"A": endings(truth, [5] * 60), "B": endings(truth, lengths * 20)}
    assert verdict(written(TEXT, explanations=systems)) == expected


def test_a_reference_inside_a_longer_text_is_a_copy(written, truth):
    systems = {"A": endings(truth, [5] * 60), "B": truth.assign(text="Go, as " + truth.reference + " too")}
    assert verdict(written(TEXT, explanations=systems)) == "cannot tell"


def test_the_answer_says_when_a_stock_text_wins(written, truth):
    truth = truth.assign(reference="we liked it here " + truth.reference)
    systems = {"A": truth.assign(text="no"), "B": truth.assign(text="we liked it here")}
    assert "does not show that B explains better" in written(TEXT, explanations=systems).text("summary")


def test_a_score_with_no_direction_asks_for_one(written, truth):
    table = endings(truth, [5] * 60).assign(wit=range(60))
    options = {"measures": ["wit"], "primary": "wit"}
    summary = written(TEXT, explanations={"A": table}, explanation_options=options).text("summary")
    assert "does not say which way is better on Wit" in summary


def test_cases_hide_the_ids_reviews_and_histories_in_a_text(written, truth):
    others = truth.shift(1, fill_value="")
    systems = {
        "Greets": truth.assign(text="Dear " + truth.user.str.upper() + ", like " + others.user),
        "Retrieves": truth.assign(text="One said: " + np.roll(truth.reference.str.title(), 1) + ". Go!"),
        "Recalls": truth.assign(text="As you saw Vertigo", evidence="Vertigo"),
        "Walks": truth.assign(text="As you saw Psycho", paths=truth.user + " -saw-> Psycho -near-> inn"),
    }
    cases = written(["explanation-cases"], explanations=systems).text("explanation-cases").replace("\\", "")
    assert "Dear (a user), like (a user)" in cases
    assert "One said: (words from a user’s review). Go!" in cases
    assert not any(secret in cases.lower() for secret in ("guest", "vertigo", "psycho"))

    options = {"quote-users": True}
    cases = written(["explanation-cases"], explanations=systems, explanation_options=options)
    quoted = cases.text("explanation-cases")
    assert "As you saw Vertigo" in quoted and "words from" not in quoted and "guest" not in quoted.lower()


def test_wording_that_many_reviews_share_is_quoted(written, truth):
    stock = "the staff were kind and the rooms were clean"
    table = truth.assign(reference=stock, text=stock)
    assert stock in written(["explanation-cases"], explanations={"A": table}).text("explanation-cases")


def test_a_stock_opening_with_a_chance_ending_is_quoted(written, truth):
    opening = "the user would buy this book because it has a very "
    table = truth.assign(reference=opening + truth.reference, text=opening + truth.reference.str[:4] + "plot")
    assert "words from" not in written(["explanation-cases"], explanations={"A": table}).text(
        "explanation-cases"
    )


def test_a_programs_word_for_nothing_is_an_empty_explanation(written, truth):
    table = truth.assign(text=["None", "nan", "NULL", "None better"] * 15)
    assert written(TEXT, explanations={"A": table}).row("empty", "mean", "A").value == 0.75


@pytest.mark.parametrize(
    ("other", "is_read"), [("3 / 5", True), ("3", True), ("6/10", False), ("0.6", False)]
)
def test_scores_out_of_five(written, truth, other, is_read):
    table = endings(truth, [5] * 60)
    systems = {"A": table.assign(wit=["4/5", "2/5", "3 out of 5", ""] * 15), "B": table.assign(wit=other)}
    study = {"explanations": systems, "explanation_options": {"measures": ["wit"]}}
    if is_read:
        report = written(TEXT, **study)
        assert [report.row("wit", "mean", system).value for system in "AB"] == [3, 3]
    else:
        with pytest.raises(UserError, match="may not be out of 5"):
            written(TEXT, **study)


def test_a_whole_review_is_hidden_even_with_a_stock_opening(written, truth):
    reviews = "the staff were kind and the rooms were " + truth.reference.str[:19]
    table = truth.assign(reference=reviews, text="One said: " + reviews)
    cases = written(["explanation-cases"], explanations={"A": table}).text("explanation-cases")
    assert "One said: (words from a user’s review)" in cases.replace("\\", "") and "staff" not in cases


@pytest.mark.parametrize(
    "before",
    [
        "<think>Let me\nsee.</think>\n",
        "Let me see.</think>",
        "<|im_start|>user\nWhy?<|im_end|><|im_start|>assistant\n",
        "<|start_header_id|>assistant<|end_header_id|>",
        "[INST] Why? [/INST] ",
        "**Explanation:** ",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>",
        "analysisLet me see.assistantfinal",
        "[THINK]Let me see.[/THINK]",
        "◁think▷Let me see.◁/think▷",
        "<seed:think>Let me see.</seed:think>",
        "Thinking...\nLet me see.\n...done thinking.\n\n",
        "<|begin_of_thought|>Let me see.<|end_of_thought|><|begin_of_solution|>",
        "system\nBe brief.\nuser\nWhy?\nassistant\n",
        "<｜User｜>Why?<｜Assistant｜>",
        "Here is my thought process:\nLet me see.\nHere is my response:\n",
        "## Thinking\n\nLet me see.\n\n## Final Response\n\n",
        "<|START_THINKING|>Let me see.<|END_THINKING|><|START_RESPONSE|>",
    ],
)
def test_a_chat_models_prompt_and_reasoning_are_not_its_answer(written, truth, before):
    plain = endings(truth, [7] * 60)
    report = written(TEXT, explanations={"A": plain.assign(text=before + plain.text)})
    assert report.row("rouge-l", "mean", "A").value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("around", "extra_words"),
    [
        ("Sure! Here's a short explanation for the user:\n\n{}", 0),
        ("Here is the explanation: {}\n\nLet me know if you want it shorter!", 0),
        ('<p class="why">{}<br/>&nbsp;</p>', 0),
        ("<explanation>{}</explanation>", 0),
        (r"\n\n{}\n\nI hope this helps.", 0),
        ("Here is why it suits you: {}", 6),
        ("Thinking of you\nour answer: {}", 5),
        ("Here is a film beyond explanation. Cast: {}", 7),
        ("{} <a mile away> R&B", 5),
        ('{} as in "The <b> Side" <b>', 5),
        ("{} as in “No </think> Twice”", 5),
        ('{} she wrote "Go early.\nHope this helps"', 7),
        ('<think>"Hm" </think>{} as in "Use <eos>"<eos>', 4),
        ('{} as in "<i>Heat</i>" and "one<br>two"', 6),
        ('"{} <eos>"', 0),
        ('<think>a 5" screen</think> {} 6"', 1),
        ("{}. Let me know if not", 5),
    ],
)
def test_remarks_and_markup_are_not_words_but_prose_is(written, truth, around, extra_words):
    plain = endings(truth, [7] * 60)
    report = written(TEXT, explanations={"A": plain.assign(text=plain.text.map(around.format))})
    assert report.row("length", "mean", "A").value == 7 + extra_words


@pytest.mark.parametrize(
    "text",
    [
        "Write home about it",
        "4 5 6 7 are its best rooms",
        "You are a fan: go",
        "B's inn",
        "Alien(1979) is 'tense' (and short)",
        "Alien ('79) is tense",
        "('Alien', 1979) is tense",
        "Film(s) you like",
    ],
)
def test_prose_that_resembles_a_wrapper_is_scored(written, truth, text):
    assert written(TEXT, explanations={"A": truth.assign(text=text)}).row("empty", "mean", "A").value == 0


@pytest.mark.parametrize(
    "text",
    [
        '{"role": "user", "content": "Fine"}',
        "▁a ▁fine ▁po ol",
        "tensor([464, 5933, 318, 13])",
        "content='Fine' additional_kwargs={}",
        "ChatCompletionMessage(content='Fine')",
        "[TextBlock(citations=None, text='Fine', type='text')]",
        "[[Generation(text='Fine')]]",
        "Prediction(\n    explanation='Fine'\n)",
        "tf.Tensor(b'Fine', shape=(), dtype=string)",
        "array(['Fine'], dtype=object)",
        "index=0 text='Fine'",
        "('Fine', 0.93)",
        "0    Fine\nName: text, dtype: object",
        'parts {\n  text: "Fine"\n}',
        "b'Fine, but cut sho",
        "Explain why they like it.\nAnswer: Fine",
    ],
)
def test_undecoded_output_is_refused(written, truth, text):
    with pytest.raises(UserError, match="what a reader would see"):
        written(TEXT, explanations={"A": truth.assign(text=text)})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I'm sorry, but I can't help with that.", "cannot tell"),
        ("As an AI language model, I cannot provide a recommendation.", "cannot tell"),
        ("I can't help but love it", "better"),
        ("Sorry, but I cannot recommend it", "better"),
    ],
)
def test_a_win_does_not_rest_on_refusals(written, truth, text, expected):
    plain = endings(truth, [5, 6, 7] * 20)
    refusing = plain.assign(text=plain.text.mask(plain.index % 4 == 0, text))
    other = endings(truth, [6, 7, 5] * 20)
    assert verdict(written(TEXT, explanations={"A": refusing, "B": other})) == expected


def test_repeated_rows_are_not_blamed_on_the_other_system(written, truth):
    systems = {"A": endings(truth, [5] * 60), "B": pd.concat([endings(truth, [6, 7] * 30)] * 2)}
    assert "B explains some pairs more often than A" in written(TEXT, explanations=systems).text("summary")


def scored(written, truth, first, second, sections=TEXT, **options):
    table = endings(truth, [5] * 60)
    return written(
        sections,
        explanations={"A": table.assign(quality=first), "B": table.assign(quality=second)},
        explanation_options={"measures": ["quality"], "primary": "quality", **options},
    )


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ([4, 4, 4, None, None], "cannot tell"),
        ([4, 5, 5, 5, 5] * 2 + [5, None], "better"),
        ([4, 3, 3, -1, -1], "cannot tell"),
        ([3, 4, 2, 3, 99], "cannot tell"),
        ([1, 2, 1, 2, -1], "worse"),
        ([4, 4, 4, 4, -1], "cannot tell"),
        ([3, 2, 4, 3] * 7 + [3, -1], "undecided"),
    ],
)
def test_a_judges_failures_decide_nothing(written, truth, second, expected):
    first = [2, 3, 4] * 20
    assert verdict(scored(written, truth, first, second * (60 // len(second)))) == expected


def test_a_supplied_score_keeps_its_extremes_and_its_cases_values_private(written, truth):
    first, second = np.random.default_rng(1).normal(50, 9, (2, 60))
    sections = ["explanation-text", "explanation-cases"]
    report = scored(written, truth, first, second, sections)
    numbers = [number for row in report.results.rows.all() for number in (row.value, row.low, row.high)]
    assert not {first.min(), first.max(), second.min(), second.max()} & set(numbers)
    quoted = scored(written, truth, first, second, sections, **{"quote-users": True})
    for one, has_scores in (report, False), (quoted, True):
        assert any(row.statistic == "case" for row in one.results.rows.all()) == has_scores
    assert report.row("rouge-l", "max", "A").value > 0


@pytest.mark.parametrize(
    ("first", "second", "is_withheld"),
    [
        ([2, 3, 4], [40, 60, 80], True),
        ([3, 4, 5], [4, 6, 8], True),
        ([0.5, 0.7, 0.8], [2, 3, 4], True),
        ([2, 3, 4], [6, 7, 9], False),
        ([1, 1, 1], [3, 4, 5], False),
    ],
)
def test_a_judge_must_keep_to_one_scale(written, truth, first, second, is_withheld):
    report = scored(written, truth, first * 20, second * 20, measures=[], judges={"quality": "A model"})
    assert (verdict(report) == "cannot tell") == is_withheld


def test_an_error_message_is_an_empty_explanation(written, truth):
    texts = ["Error code: 429 - Slow down", "openai.APIError: down", "[ERROR]", "Terror: you like it"]
    report = written(TEXT, explanations={"A": truth.assign(text=texts * 15)})
    assert report.row("empty", "mean", "A").value == 0.75


@pytest.mark.parametrize("written_as", [list, str])
def test_several_references_are_not_scored_as_one(written, truth, written_as):
    table = truth.assign(text="fine", reference=[written_as([one, "a fine inn"]) for one in truth.reference])
    with pytest.raises(UserError, match="Keep one reference"):
        written(TEXT, explanations={"A": table})


def test_a_short_review_inside_a_longer_text_is_hidden(written, truth):
    reviews = endings(truth, [8, 11] * 30).text
    table = truth.assign(reference=reviews, text="One guest said: " + np.roll(reviews, 1) + ". Go there now!")
    cases = written(["explanation-cases"], explanations={"A": table}).text("explanation-cases")
    assert "said: (words from a user’s review). Go" in cases.replace("\\", "") and "said: w" not in cases


def test_scores_that_state_their_scale_may_lie_far_apart(written, truth):
    table = endings(truth, [5] * 60)
    systems = {"A": table.assign(wit=["0/5", "1/5"] * 30), "B": table.assign(wit=["4/5", "5/5", "4/5"] * 20)}
    options = {"judges": {"wit": "Llama"}, "primary": "wit"}
    report = written(TEXT, explanations=systems, explanation_options=options, higher_is_better=["wit"])
    assert verdict(report) == "better"


def test_training_rows_are_asked_about(written, truth):
    table = endings(truth, [7] * 60).assign(split=["train", "test"] * 30)
    with pytest.raises(UserError, match="'split' marks some rows as training"):
        written(TEXT, explanations={"A": table})
    held_out = {"table": {"frame": table, "where": {"split": "test"}}}
    assert written(TEXT, explanations={"A": held_out}).row("rouge-l", "mean", "A").n == 30


def test_an_echoed_prompt_is_not_scored(written, truth):
    table = endings(truth, [7] * 60).assign(prompt="Say why they would like it.")
    with pytest.raises(UserError, match="begins with its 'prompt'"):
        written(TEXT, explanations={"A": table.assign(text=table.prompt + " " + table.text)})
    assert written(TEXT, explanations={"A": table}).row("length", "mean", "A").value == 7


def test_scores_of_different_judges_are_not_compared(written, truth):
    table = endings(truth, [7] * 60).assign(score=[3, 4] * 30, judge_model="large")
    options = {"judges": {"score": "A model"}}
    written(TEXT, explanations={"A": table, "B": table}, explanation_options=options)
    with pytest.raises(UserError, match="A was scored by 'large' and B by 'small'"):
        systems = {"A": table, "B": table.assign(judge_model="small")}
        written(TEXT, explanations=systems, explanation_options=options)


def logged(without, original="1|2"):
    rows = [
        (user, "1", condition, items)
        for user, changed in enumerate(without)
        for condition, items in (("original", original), ("without", changed))
    ]
    return {"counterfactuals": pd.DataFrame(rows, columns=["user", "explained", "condition", "items"])}


@pytest.mark.parametrize(("third", "expected"), [("[]", "cannot tell"), ("2|3", "better")])
def test_failed_calls_are_no_necessity(third, expected):
    systems = {"A": logged(["1|3", "2|3", "1|3"] * 30), "B": logged(["1|3", "2|3", third] * 30)}
    assert next(iter(recreport.evaluate(explanations=systems).claims)).verdict == expected


@pytest.mark.parametrize("failure", ["", "Error: timed out, retry {}", "timeout", "-1"])
def test_page_one_states_no_share_that_failed_calls_inflated(failure):
    lists = logged([items.format(n) for n in range(30) for items in ("1|3", "2|3", failure)])
    summary = " ".join(recreport.evaluate(explanations={"A": lists, "B": lists}).summary)
    assert "33% of" in summary and "are empty" in summary and "67%" not in summary


def test_accepted_empty_lists_count():
    systems = {"A": logged(["1|3", "2|3", ""] * 30)}
    summary = recreport.evaluate(explanations=systems, accept={"missing-lists": "No history."}).summary
    assert "67% of 90 cases" in summary[0]


@pytest.mark.parametrize(
    ("own", "random", "expected"),
    [("", "1|3", "cannot tell"), ("2|3", "1|3", "better"), ("1|3", "", "cannot tell")],
)
def test_failed_calls_do_not_beat_the_control(own, random, expected):
    lists = logged(["1|3", own] * 45)["counterfactuals"]
    control = lists[lists.condition == "without"].assign(
        condition="without-random", items=["1|3", random] * 45
    )
    (claim,) = recreport.evaluate(explanations={"A": {"counterfactuals": pd.concat([lists, control])}}).claims
    assert claim.verdict == expected


def test_users_under_another_name_are_asked_about(written, truth):
    table = endings(truth, [5, 9] * 30).drop(columns=["user", "item"]).assign(traveller=np.arange(60) // 3)
    with pytest.raises(UserError, match="'traveller' holds the users' ids"):
        written(TEXT, explanations={"A": table, "B": table})
    rows = {
        user: written(TEXT, explanations={"A": {"frame": table, "columns": {"user": user}}, "B": table}).row(
            "rouge-l", "mean", "B"
        )
        for user in ("traveller", "none")
    }
    assert rows["traveller"].low != rows["none"].low


def test_columns_that_cannot_be_users_raise_no_question(written, truth):
    some = np.arange(60) // 2
    table = endings(truth, [7] * 60).drop(columns="user")
    table = table.assign(item=some, title=some + 100, sample=range(60), bleu=np.roll(some, 1) / 37)
    systems = {"A": table.assign(tokens=np.roll(some, 1)), "B": table.assign(tokens=np.roll(some, 3))}
    written(TEXT, explanations=systems)
    stacked = pd.concat([own.assign(system=name) for name, own in systems.items()], ignore_index=True)
    written(TEXT, explanations=stacked)


@pytest.mark.parametrize("original", ["tensor([1, 2])", "[(1, 0.9), (2, 0.5)]"])
def test_lists_of_more_than_ids_are_named(original):
    with pytest.raises(UserError, match="was read as an id"):
        recreport.evaluate(explanations={"A": logged(["2"] * 20, original)})


@pytest.mark.parametrize(
    ("length", "failure", "expected"),
    [(5, "Error code: 429", "cannot tell"), (9, "Error code: 429", "better"), (5, "", "better")],
)
def test_a_win_must_hold_without_the_error_messages(written, truth, length, failure, expected):
    first = endings(truth, [4, 5, 6] * 20)
    first = first.assign(text=first.text.mask(truth.index % 4 == 0, failure))
    second = endings(truth, [length, length + 1, length - 1] * 20)
    assert verdict(written(TEXT, explanations={"A": first, "B": second})) == expected


def test_scores_that_were_not_parsed_are_asked_about(written, truth):
    table = endings(truth, [7] * 60).assign(score=[4, 1] * 30, parse_ok=[True, False] * 30)
    options = {"judges": {"score": "A model"}}
    with pytest.raises(UserError, match="'parse_ok' marks scores"):
        written(TEXT, explanations={"A": table}, explanation_options=options)
    parsed = {"A": {"table": {"frame": table, "where": {"parse_ok": "true"}}}}
    assert (
        written(TEXT, explanations=parsed, explanation_options=options).row("score", "mean", "A").value == 4
    )


@pytest.mark.parametrize(("start", "shift"), [(0, 1), (0, -1), (30, 1)])
def test_texts_that_slipped_a_row_lose_nothing(written, truth, start, shift):
    table = endings(truth, [5, 7] * 30).assign(item=range(60)).sample(frac=1, random_state=0)
    slipped = table.assign(text=[*table.text[:start], *np.roll(table.text[start:], shift)])
    assert verdict(written(TEXT, explanations={"A": slipped, "B": table})) == "cannot tell"
    unrelated = table.assign(text=np.roll(table.text, 9))
    assert verdict(written(TEXT, explanations={"A": unrelated, "B": table})) == "better"


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        (["0|1", "2"], "cannot tell"),
        (["pool spa", "gym"], "cannot tell"),
        (["[('pool', 0.9), ('spa', 0.1)]", "[('gym', 1.0)]"], "cannot tell"),
        (["gym", "pool|bar"], "better"),
    ],
)
def test_features_must_be_written_as_the_true_ones(written, truth, features, expected):
    table = truth.drop(columns="reference").assign(true_features=["pool|spa", "gym"] * 30)
    systems = {"A": table.assign(features=features * 30), "B": table.assign(features=["pool", "gym"] * 30)}
    assert verdict(written(TEXT, explanations=systems)) == expected


def test_texts_that_a_token_limit_cut_off_are_asked_about(written, truth):
    table = endings(truth, [7, 2] * 30).assign(finish_reason=["stop", "length"] * 30)
    with pytest.raises(UserError, match="50% of the texts were cut off"):
        written(TEXT, explanations={"A": table})
    whole = {"table": {"frame": table, "where": {"finish_reason": "stop"}}}
    assert written(TEXT, explanations={"A": whole}).row("length", "mean", "A").value == 7


def test_scores_under_different_rubrics_are_not_compared(written, truth):
    table = endings(truth, [7] * 60).assign(score=[3, 4] * 30, judge_model="large", judge_prompt="v1")
    systems = {"A": table, "B": table.assign(judge_prompt="v2")}
    with pytest.raises(UserError, match="Use one judging prompt"):
        written(TEXT, explanations=systems, explanation_options={"judges": {"score": "A model"}})


def test_copies_of_rows_without_ids_are_no_new_evidence(written, truth):
    table = endings(truth, [7] * 60)[["text", "reference"]]
    with pytest.raises(UserError, match="50% of the explanations repeat an earlier row"):
        written(TEXT, explanations={"A": pd.concat([table, table])})


@pytest.mark.parametrize(("wrong", "expected"), [(0, "cannot tell"), (6, "better")])
def test_features_that_are_always_right_were_copied(written, truth, wrong, expected):
    table = truth[["user", "item"]].assign(true_features=["pool", "spa", "gym"] * 20)
    features = table.true_features.mask(table.index < wrong, "bar")
    systems = {"A": table.assign(features="pool"), "B": table.assign(features=features)}
    assert verdict(written(TEXT, explanations=systems)) == expected


@pytest.mark.parametrize(
    ("column", "primary", "expected"),
    [("text", "fmr", "better"), ("text", "feature-f1", "cannot tell"), ("features", "fmr", "cannot tell")],
)
def test_a_generator_may_always_name_the_requested_feature(written, truth, column, primary, expected):
    asked = ["pool", "spa", "gym"] * 20
    table = truth[["user", "item"]].assign(true_features=asked, requested_feature=asked)
    systems = {"A": table.assign(**{column: "pool"}), "B": table.assign(**{column: asked})}
    assert verdict(written(TEXT, explanations=systems, explanation_options={"primary": primary})) == expected


def test_escaped_letters_are_read_as_letters(written, truth):
    plain = endings(truth.assign(reference=truth.reference.str.replace("w", "é")), [7] * 60)
    escaped = plain.assign(text=plain.text.str.replace("é", r"\u00e9") + r" \ud83d")
    report = written(TEXT, explanations={"A": plain, "B": escaped})
    assert report.row("rouge-l", "mean", "B").value == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("export", "finding"),
    [
        (lambda text: text.encode().decode("cp1252"), "garbled letters"),
        (lambda text: text[:12] + "...", "cut off at 15 characters"),
        (lambda text: (text * 20).replace(" ", "")[:255], "cut off at 255 characters"),
        (lambda text: text[:12], None),
        (lambda text: text[:12] + " SÃO MAÇÃ» âme", None),
    ],
)
def test_texts_that_the_export_damaged_do_not_lose(written, truth, export, finding):
    plain = endings(truth.assign(reference=truth.reference.str.replace("w", "é")), [7, 8] * 30)
    report = written(TEXT, explanations={"A": plain, "B": plain.assign(text=plain.text.map(export))})
    assert verdict(report) == ("cannot tell" if finding else "worse")
    assert (finding or "") in report.text("summary")


def test_a_judges_criteria_are_not_averaged_unasked(written, truth):
    plain = endings(truth, [7] * 60).assign(wit=2 + truth.index % 2, criterion="faithful")
    long = pd.concat([plain, plain.assign(wit=5, criterion="brief")])
    options = {"judges": {"wit": "Llama"}}

    def mean(table):
        report = written(TEXT, explanations={"A": {"table": table}}, explanation_options=options)
        return report.row("wit", "mean", "A").value

    with pytest.raises(UserError, match="a row for each 'criterion'"):
        mean(long)
    assert mean({"frame": long, "where": {"criterion": "faithful"}}) == 2.5
    assert mean(plain.assign(criterion=["pool", "spa"] * 30)) == 2.5


def test_ids_that_lost_their_zeros_in_one_file_are_named(truth):
    plain = endings(truth, [7] * 60).assign(user=range(70, 130))
    padded = plain.assign(user=plain.user.map("{:03}".format))
    with pytest.raises(UserError, match="spells 30 users differently"):
        recreport.evaluate(explanations={"A": padded, "B": plain})


@pytest.mark.parametrize("failure", ["", "Error: rate limit"])
def test_a_failed_call_is_not_scored_in_place_of_its_retry(written, truth, failure):
    table = endings(truth, [7] * 60).assign(user=range(60), item=1)
    failed = table.assign(text=failure)
    with pytest.raises(UserError, match="as after a retry"):
        written(TEXT, explanations={"A": pd.concat([failed[:20], table])})
    samples = pd.concat([failed[:20], table[20:], table])
    assert written(TEXT, explanations={"A": samples}).row("empty", "mean", "A").value == pytest.approx(1 / 6)


@pytest.mark.parametrize("form", ["**%d**/5", '```json\n{"reason": "Names 9 things", "score": %d}\n```'])
def test_a_judges_score_is_taken_from_its_answer(truth, form):
    table = endings(truth, [7] * 60).assign(llm=[form % 2, form % 5] * 30)
    found = recreport.evaluate(explanations={"A": table}, explanation_options={"measures": ["llm"]}).results
    assert found.query("measure == 'llm' and statistic == 'mean'").value.tolist() == [3.5]


def test_a_blank_first_row_does_not_hide_the_text_of_its_pair(written, truth):
    table = endings(truth, [7] * 60).assign(user=range(60), item=1, features="pool")
    rows = pd.concat([table[:20].assign(text="", features=""), table])
    assert written(TEXT, explanations={"A": rows}).row("length", "mean", "A").value == 7


def test_excels_carriage_return_is_no_word(written, truth):
    table = endings(truth, [7] * 60)
    table = table.assign(text=table.text.str.replace(" ", " _x000D_\n", n=2))
    assert written(TEXT, explanations={"A": table}).row("length", "mean", "A").value == 7


def judged_mean(table):
    found = recreport.evaluate(explanations={"A": table}, explanation_options={"measures": ["llm"]}).results
    return found.query("measure == 'llm' and statistic == 'mean'").value.item()


@pytest.mark.parametrize("form", ["Names 9 things.\nRating: [[%d]]", "Feedback: 9 words. [RESULT] %d"])
def test_a_marked_score_is_taken_from_the_end_of_its_reasoning(truth, form):
    assert judged_mean(endings(truth, [7] * 60).assign(llm=[form % 2, form % 5] * 30)) == 3.5


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("Clear: [[2]] True: [[5]]", "not a number"),
        ("04-May", "a spreadsheet"),
        ({"value": 4, "comment": "ok"}, "a record of 'value', 'comment'"),
    ],
)
def test_a_cell_that_is_not_one_score_is_named(truth, cell, cause):
    with pytest.raises(UserError, match=cause):
        judged_mean(endings(truth, [7] * 60).assign(llm=[cell] * 60))


def test_a_judges_failed_call_is_not_scored_in_place_of_its_retry(truth):
    table = endings(truth, [7] * 60).assign(user=range(60), item=1, llm=[2, 5] * 30)
    with pytest.raises(UserError, match="this score is empty or failed"):
        judged_mean(pd.concat([table[:20].assign(llm=float("nan")), table]))


def test_resent_rows_count_once_but_samples_all_count(truth):
    table = endings(truth, [7] * 60).assign(user=range(60), item=1, llm=[2, 5] * 30)
    assert judged_mean(pd.concat([table, table.query("llm == 5")])) == 3.5
    assert judged_mean(pd.concat([table, table.assign(llm=5)])) == 4.25


@pytest.mark.parametrize(("width", "expected"), [(29, "cannot tell"), (None, "better")])
def test_texts_cut_in_mid_word_lose_nothing(written, width, expected):
    words = ["balcony", "kitchen", "parking", "terrace", "service", "bedroom", "laundry", "library"]
    texts = [f"we liked its {one} and {other}" for one in words for other in words]
    table = pd.DataFrame({"user": range(64), "item": 1, "reference": [f"{one[3:]} a lot." for one in texts]})
    cut = [text[:width] for text in texts]
    systems = {"A": table.assign(text=cut), "B": table.assign(text=[f"{one} a" for one in texts])}
    assert verdict(written(TEXT, explanations=systems)) == expected


def test_a_score_is_taken_from_its_record(truth):
    records = [{"score": 2, "reason": "Names 9 things."}, {"score": 5, "reason": "ok"}] * 30
    assert judged_mean(endings(truth, [7] * 60).assign(llm=records)) == 3.5


@pytest.mark.parametrize(
    "form", ['{"explanation": "%s"}', '```json\n{"text": "%s"}\n```', "[{'generated_text': '%s'}]"]
)
def test_a_text_is_taken_from_its_record(written, truth, form):
    plain = endings(truth, [7] * 60)
    wrapped = plain.assign(text=[form % text for text in plain.text])
    assert written(TEXT, explanations={"A": wrapped}).row("rouge-l", "mean", "A").value == pytest.approx(
        2 / 3
    )
    wrapped.loc[0, "text"] = '{"explanation": "cut sho'
    with pytest.raises(UserError, match="are JSON"):
        written(TEXT, explanations={"A": wrapped})


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("we liked its %s and", "cannot tell"),
        ("its %s,", "cannot tell"),
        ("its %s", "better"),
        ("a, %s,", "better"),
    ],
)
def test_texts_cut_in_mid_sentence_lose_nothing(written, form, expected):
    words = [one + other for one in "bcdfghjk" for other in "lmnpqrst"]
    texts = [f"we liked its {word} and the view from the room" for word in words]
    references = [f"{text[3:]} a lot." for text in texts]
    table = pd.DataFrame({"user": range(64), "item": 1, "reference": references})
    whole = [text.replace("from", "of") + " too" * (at % 2) for at, text in enumerate(texts)]
    systems = {"A": table.assign(text=[form % word for word in words]), "B": table.assign(text=whole)}
    assert verdict(written(TEXT, explanations=systems)) == expected


def test_a_system_that_is_spelled_in_two_ways_is_not_split(written, truth):
    table = endings(truth, [7] * 60).assign(user=range(60), item=1)
    with pytest.raises(UserError, match="differ only in letter case"):
        written(TEXT, explanations=table.assign(system=["Ours", "ours"] * 30))


def test_printed_bytes_are_read_as_their_text(written, truth):
    plain = endings(truth.assign(reference=truth.reference.str.replace("w", "é")), [7] * 60)
    printed = plain.assign(text=[str(text.encode()) for text in plain.text])
    assert written(TEXT, explanations={"A": printed}).row("rouge-l", "mean", "A").value == pytest.approx(
        2 / 3
    )


@pytest.mark.parametrize("saved", [list, json.dumps, str])
def test_the_assistants_one_message_is_the_explanation(written, truth, saved):
    plain = endings(truth, [7] * 60)
    chats = [[{"role": "user", "content": "Why?"}, {"role": "assistant", "content": t}] for t in plain.text]
    report = written(TEXT, explanations={"A": plain.assign(text=list(map(saved, chats)))})
    assert report.row("rouge-l", "mean", "A").value == pytest.approx(2 / 3)
    with pytest.raises(UserError, match=r"a list of records|are JSON"):
        written(TEXT, explanations={"A": plain.assign(text=[saved(chat * 2) for chat in chats])})


def test_systems_in_one_file_may_separate_their_features_differently(written):
    rows = [
        (system, user, "inn", mark.join(["pool", f"spa{user % 2}"]), f"pool|spa{user % 2}|gym|bar")
        for user in range(30)
        for system, mark in (("A", "|"), ("B", "; "))
    ]
    table = pd.DataFrame(rows, columns=["system", "user", "item", "features", "true_features"])
    report = written(TEXT, explanations=table)
    assert [report.row("feature-recall", "mean", system).value for system in "AB"] == [0.5, 0.5]


def test_peters_limit_of_15_words_is_no_fault_where_all_systems_have_it(written, real_data):
    blocks = (real_data("expl-peter-steam") / "generated.txt").read_text("utf-8").split("\n\n")
    lines = pd.DataFrame([block.split("\n") for block in blocks if block.count("\n") == 2][:3000])
    own = pd.DataFrame({"reference": lines[0], "text": lines[2]})
    shuffled = own.assign(text=own.text.sample(frac=1, random_state=0).to_numpy())
    assert verdict(written(TEXT, explanations={"A": shuffled, "B": own})) == "better"


@pytest.mark.parametrize(
    ("text", "rows", "cause"),
    [
        ("a love@@ ly pool", 12, "pieces of words"),
        ("a love ##ly pool", 12, "pieces of words"),
        ("a</w> love ly</w> pool</w>", 60, "pieces of words"),
        ("A pool <reasoning>It is warm.</reasoning>", 60, "template's tags"),
        ("[[ ## reasoning ## ]] Hm [[ ## why ## ]] A pool", 60, "template's tags"),
    ],
)
def test_split_words_and_unknown_templates_are_not_scored(written, truth, text, rows, cause):
    table = endings(truth, [7] * 60)
    table.loc[table.index[:rows], "text"] = text
    with pytest.raises(UserError, match=cause):
        written(TEXT, explanations={"A": table})


@pytest.mark.parametrize(
    ("name", "cell"), [("error", "RateLimitError"), ("status", "error"), ("reason", "Failed to parse it")]
)
def test_a_score_that_stands_in_for_an_error_is_not_averaged(written, truth, name, cell):
    def mean(scores, remark):
        table = endings(truth, [7] * 60).assign(score=scores * 20, **{name: [remark, None, None] * 20})
        options = {"explanation-options": {"judges": {"score": "Llama"}}}
        return written(TEXT, explanations={"A": table}, **options).row("score", "mean", "A").value

    with pytest.raises(UserError, match=f"'{name}' records an error on 20 of the rows, and each has 1"):
        mean([1, 3, 5], cell)
    assert mean([None, 3, 5], cell) == 4
    assert mean([1, 3, 5], "failed") == mean([1, 3, 5], "Errors of fact") == 3
    with pytest.raises(UserError, match="Write each grade as a number"):
        mean(["C", "I", "C"], "fine")


@pytest.mark.parametrize(
    ("text", "among"),
    [
        ("[TextBlock(citations=None, text='Fine', type='text')]", 500),
        ("b'Fine'", 20),
        ("{'text': 'Fine'}", 20),
    ],
)
def test_a_few_printouts_are_refused(text, among):
    texts = pa.array([text] + ["Alien('79) is tense"] * among)
    with pytest.raises(UserError, match="1 in all"):
        markers._refuse_undecoded(texts, "A's texts", markers._UNDECODED)
