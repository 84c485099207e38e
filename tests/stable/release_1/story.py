"""What was said and done under release 1. The files beside this hold it, so it can't change."""

OWNER = "owner"
#: An account with nothing in it, to import the export into.
NEWCOMER = "newcomer"
PASSWORD = "a-password-for-tests"
TOKEN = "lt_" + "0" * 64
INSTRUCTIONS = "I garden on heavy clay. Use metric units."

GARDEN = "The allotment"
WISH = "Never use semicolons."
BESIDE_THE_WISH = "I have taken over a plot by the railway."
GARDEN_TURNS = [
    (f"{BESIDE_THE_WISH} {WISH}", "Understood. Always water in the morning."),
    ("The padlock code is 4821.", "Keep it somewhere dry."),
    ("When do I lift the garlic?", "Lift it once the lower leaves turn yellow."),
    ("My neighbour's quince leans over the fence.", "Ask before you prune it."),
    ("Who mends the tap?", "The warden is in on Tuesdays."),
    ("This one is a mistake.", "Then delete it."),
    ('Labels: “żółć”, 大根, 🌱 and C:\\seeds.\n\n"Both" sides?', "Yes:\n\n```\nfront\nback\n```"),
    *((f"Bed {bed} is dug.", "Good.") for bed in range(7, 73)),
    ("What comes next?", "Spread the compost."),
]
DELETED_NUMBER = 5
#: A message of each speaker's, as the number of its turn and its place there.
PINNED_MESSAGES = {
    (2, 1): "Lift it once the lower leaves turn yellow.",
    (1, 0): "The padlock code is 4821.",
}
OWN_PIN = "No peat on this plot."
ASSISTANTS_NOTE = "The warden comes on Tuesdays."
NOTE_BEFORE_EDIT = "A quince leans over the fence."
EDITED_NOTE = "The tree at the fence is a medlar."
#: It took the place of the second summary.
CORRECTION = "These beds were only forked over, and still need manure."
TOP_SUMMARY = "A season of digging on a new plot."

#: Its first turn was too long for the prompt of its second.
SEEDS = "Seed list"
SEEDS_TURNS = [
    ("List my seed trays.", " ".join(f"Tray {tray} holds leeks." for tray in range(1, 121))),
    ("Which shall I plant out first?", "The tallest."),
]

DEMO_TURNS = 2

SUBJECT = "customer-7"
OBSERVATION = {
    "data_subject_id": SUBJECT,
    "idempotency_key": "0a1b2c3d-0000-4000-8000-000000000007",
    "messages": [
        {"role": "user", "content": "Leave my parcels in the greenhouse."},
        {"role": "assistant", "content": "I will tell the driver."},
    ],
}
#: The observation came last.
LAST_OFFSET = len(GARDEN_TURNS) + len(SEEDS_TURNS) + DEMO_TURNS
