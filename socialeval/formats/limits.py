"""The most that a reader or the server accepts. Each is stated in docs/formats.md."""

MEGABYTE = 1024 * 1024
# Ratings, JSON Lines and archives are streamed.
FILE_BYTES = 2048 * MEGABYTE
UNPACKED_BYTES = 8192 * MEGABYTE
UPLOAD_BYTES = 512 * MEGABYTE
# JSON that is not one record a line is held in memory whole, as is any one line of it.
PIECE_BYTES = 128 * MEGABYTE
# Release 0.1 stored a model's reply whole, however long, and an archive must give it back.
ARCHIVE_ROW_BYTES = 512 * MEGABYTE
# A decoded value takes up to 100 bytes, however short its text.
PIECE_VALUES = 5_000_000
NESTING = 100
# A line of text, a table's row, or a text file that is one conversation.
TEXT_CHARACTERS = 16_000_000
CONVERSATION_LINES = 200_000
CELL_CHARACTERS = 10_000_000
COLUMNS = 2000
# Excel may save all of a sheet's columns and rows, though they are empty.
ROW_CELLS = 16_384
EMPTY_LINES = 1_100_000
# Rows are filled up to the header's width, so a small file can stand for a huge table.
ABSENT_CELLS = 10_000_000
WORKBOOK_BYTES = 512 * MEGABYTE
WORKBOOK_TEXT_BYTES = 64 * MEGABYTE
# How many times its own size a large workbook may unpack to. Real ones reach about 20.
WORKBOOK_PACKING = 100
SHEET_CELLS = 20_000_000
ID_CHARACTERS = 200
# Reading stops once this many bad rows have been found.
BAD_ROWS = 20
