"""The words that code, pages and files share."""

RATING, CROSS_PAIR, SAME_IMAGE = "rating", "cross_pair", "same_image"
#: The default of every stored plan, and the blocks of every stored rotation. A new task does not join them.
FIRST_TASKS = (RATING, CROSS_PAIR, SAME_IMAGE)

FIXED, RANDOM, ACTIVE, AUDIT, GOLD, PRACTICE = "fixed", "random", "active", "audit", "gold", "practice"
ORIGINS = (FIXED, RANDOM, ACTIVE, AUDIT, GOLD, PRACTICE)
#: Their right answers are known. Everyone may get them, so they hold no place in a quota or a budget.
CHECKS = (GOLD, PRACTICE)

PERSON, UNATTRIBUTED, MODEL, SIMULATED = "person", "unattributed", "model", "simulated"
#: Stands for the ties between identical captions, which nobody is asked for.
AUTOMATIC = "automatic"
KINDS = (PERSON, UNATTRIBUTED, MODEL, SIMULATED, AUTOMATIC)

# The states of a ticket.
OPEN, ANSWERED, EXPIRED, PROBLEM = "open", "answered", "expired", "problem"

DEFAULT_CRITERION = "match"

# A comparison is stored by item, as a number whose sign flips when the items swap.
A_WINS, TIE, B_WINS = 1, 0, -1
OUTCOME_WORDS = {A_WINS: "a", TIE: "tie", B_WINS: "b"}
OUTCOME_VALUES = {word: value for value, word in OUTCOME_WORDS.items()}
