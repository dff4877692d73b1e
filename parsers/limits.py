"""The caps that bound the work spent on one completion, all far above real use."""

# About four times a 128,000-token reasoning trace.
MAX_COMPLETION_LENGTH = 2_000_000
# Characters, from the end of the text, searched for the end of an unlisted family's reasoning.
MAX_CLOSING_DISTANCE = 64_000
# Code fence markers after the reasoning.
MAX_FENCES = 2_000
# Characters of code blocks read, from the last block backwards, to find the answer.
MAX_BLOCK_LENGTH = 32_000
# Characters and lines, from the end of the text, searched for an answer without a fence.
MAX_LOOSE_LENGTH = 16_000
MAX_LOOSE_LINES = 1_000
# Characters in <answer> tags. A longer answer is read as if it had none.
MAX_TAGGED_LENGTH = 8_000
# Entries in one set, and their characters together.
MAX_SET_SIZE = 24
MAX_SET_LENGTH = 800
MAX_FORMULA_LENGTH = 256
# Element symbols and bracketed groups in one formula.
MAX_FORMULA_UNITS = 64
MAX_NESTING = 8
MAX_ELEMENTS = 20
MAX_AMOUNT = 10_000
MIN_AMOUNT = 1e-9
