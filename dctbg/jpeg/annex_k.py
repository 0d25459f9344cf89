"""The standard's example Huffman tables (T.81, K.3.3), which many cameras use without sending them.

Each is as a DHT segment holds it: the number of codes of each length from 1 to 16, then their symbols.
"""


def _ac_table(counts: str, commonest: str) -> bytes:
    """After the commonest symbols, all the others follow in numerical order."""
    listed = bytes.fromhex(commonest)
    every = (run << 4 | size for run in range(16) for size in range(1, 11))
    return bytes.fromhex(counts) + listed + bytes(symbol for symbol in every if symbol not in listed)


DC_LUMA = bytes.fromhex("00010501010101010100000000000000") + bytes(range(12))
DC_CHROMA = bytes.fromhex("00030101010101010101010000000000") + bytes(range(12))
AC_LUMA = _ac_table(
    "0002010303020403050504040000017d",
    "01020300041105122131410613516107227114328191a1082342b1c11552d1f02433627282",
)
AC_CHROMA = _ac_table(
    "00020102040403040705040400010277",
    "000102031104052131061241510761711322328108144291a1b1c109233352f0156272d10a162434e125f1",
)

HUFFMAN_TABLES = {0x00: DC_LUMA, 0x10: AC_LUMA, 0x01: DC_CHROMA, 0x11: AC_CHROMA}
"""By the byte that names a table in DHT: its class (0 for DC, 1 for AC), then its slot."""
