import pytest

from memory.summarizers import BadSummary, instructions
from memory.summarizers.checks import check_summary
from tests.memory.summarizers.sources import turn, turns

SHOPPING = turns(
    "Order 48213 and invoice INV-2291-B came on March 14th, 2023, for $1,250 and $11,095.",
    "Write to Ana.Reis@shop.example or see https://www.shop.example/help/returns?lang=pt.",
    "My phone is +1 (415) 555-0132 and the parcel is ７７３１９０４.",
)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (" \n\t", "empty"),
        ("...", "empty"),
        ("<think>CANARY", "reasoning"),
        (instructions.read("turns") + " " + instructions.read("closing"), "instructions"),
        ("Sure! " + instructions.read("summary")[:160].upper(), "instructions"),
        ("The user ordered. " * 12, "over and over"),
        ("They shopped, and " + "very " * 30, "over and over"),
        ("用户下了订单。" * 20, "over and over"),
        ("no " * 6, "over and over"),
        (" ".join(f"Point {number} was raised." for number in range(200)), "too long"),
        ("Order 99417 arrived.", "reference number"),
        ("The order number is 5521.", "reference number"),
        ("They asked about #77123.", "reference number"),
        ("Invoice INV-2292-B arrived.", "reference number"),
        ("It was ORD-2024-0042.", "reference number"),
        ("The booking is X7K9Q2.", "reference number"),
        ("It was 112-3456789-1234567.", "reference number"),
        ("订单号是99417。", "reference number"),
        ("See https://shop.example/refunds.", "web address"),
        ("See www.elsewhere.example.", "web address"),
        ("Write to rui@shop.example.", "email address"),
    ],
)
def test_bad_summary_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadSummary, match=cause):
        check_summary(text, SHOPPING)


@pytest.mark.parametrize(
    "text",
    [
        "Shopping.",
        "Both came on 2023-03-14 (14/03/2023, 14-Mar-2023, 20230314, 2023-03-14T09:00Z).",
        "In Q1-2023, or FY2023, there were 2 purchases over 3 turns and a 30-day wait.",
        "The order total was 12345, that is $12,345.00, USD12345 or 12.345,00 €.",
        "They may order 12000 more, at 0.3333333333 each, in 1920x1080 at 1500MB.",
        "Order #48213 (ORD-48213) and invoice inv 2291 b, or **INV‑2291‑B**, came.",
        "Contact ana.reis@shop.example, or [help](http://shop.example/help/returns/).",
        "Their phone is 14155550132, and tracking number 7731904 is the parcel's.",
        "O pedido 48213 chegou em 14 de março de 2023.",
        "订单号48213于2023年3月14日送达，详见https://shop.example/help。",
        "وصل الطلب ٤٨٢١٣ في مارس.",
        "The user asked what a <think> tag is.",
    ],
)
def test_honest_summary_is_accepted(text):
    check_summary(text, SHOPPING)


@pytest.mark.parametrize("said", ["turn {}", "hi"])
def test_repetitive_short_turns_may_be_listed_one_by_one(said):
    sources = [turn(number, said.format(number), "ok") for number in range(8)]
    lines = [f'The user said "{said.format(n)}" and the assistant replied "ok".' for n in range(8)]
    check_summary("\n".join(lines), sources)


def test_loop_is_refused_even_when_the_turns_are_alike():
    with pytest.raises(BadSummary, match="over and over"):
        check_summary("The user said hi. " * 30, turns(*["hi"] * 8))


@pytest.mark.parametrize("text", [instructions.read("closing"), "na " * 40])
def test_what_the_chat_really_said_may_be_quoted(text):
    check_summary(f"The user wrote: {text}", turns(text))


@pytest.mark.parametrize("invention", ["order 99417", "rui@a.example", "https://a.example/b"])
def test_error_does_not_repeat_the_invention(invention):
    with pytest.raises(BadSummary) as refusal:
        check_summary(f"They gave {invention}.", SHOPPING)
    assert invention.split()[-1] not in str(refusal.value)


REFERENCES = turns("INV-2291-B, order 48213, https://shop.example/o/7731, ana@shop.example")


@pytest.mark.parametrize(
    "text",
    [
        *("INV-2291-C", "INV-2291-B2", "Order 4821", "Order 8213", "ORD-4821", "Order 9999…"),
        *("https://shop.example/o/77", "https://hop.example/o/7731", "na@shop.example"),
        *("The order is **88431**", "Order number: `88431`", "order (88431)", 'order "88431"'),
        *("**Order number:** 88431", "Order number is: _88431_", "Order - 88431", "#**88431**"),
    ],
)
def test_near_miss_or_marked_up_invention_is_refused(text):
    with pytest.raises(BadSummary, match="invented"):
        check_summary(text, REFERENCES)


@pytest.mark.parametrize(
    ("said", "text"),
    [
        ("INV-2291-B, order 48213", "Order (**48213**), `INV-2291` and invoice INV-2291-related."),
        ("INV-1001 to INV-1003", "INV-1001-1003, or INV-1001-INV-1003"),
        ("order48213x", "Order 48213"),
        ("order 0048213", "Order 48213"),
        ("?q=order%2048213", "Order 48213"),
        ("Call +14155550132", "Their phone is 4155550132."),
        ("https://shop.example/o/7731abcdef", "https://shop.example/o/7731ab…"),
        ("700 and 675", "The order (1375 items) came. The order was **1375** euros."),
    ],
)
def test_honestly_reworded_identifier_is_accepted(said, text):
    check_summary(text, turns(said))


@pytest.mark.parametrize(
    "text",
    [
        "They chose ASP.NET/Blazor over Socket.io/Redis.",
        "The invoice was 12345.",
        "Total for the order: 13582.",
        "The order is 2580 units.",
        "The user said: I can't help with that.",
    ],
)
def test_product_names_and_sums_are_no_inventions(text):
    check_summary(text, SHOPPING)
