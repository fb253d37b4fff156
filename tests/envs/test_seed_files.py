import pytest

from balatro_envs.seed_files import read_seeds


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "seeds.csv").write_bytes(text.encode(encoding))
        return read_seeds(tmp_path / "seeds.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "7LB2WVPK\n1E5\nABC\n",
        "\ufeffSeed\r\n7lb2wvpk\r\n\r\n1e5\r\n abc \r\nABC",
        "# mine\n7LB2WVPK, 1E5;\tABC,  # lucky",
        '["7LB2WVPK", "1E5", "ABC"]',
        "seeds:\n  - 7LB2WVPK\n  2. 1E5\n  * “ABC”",
        "# 3 found, seed, deck\n7LB2WVPK  # Perkeo, seed\n# more, seeds\n1E5  # ante 1, shop\nABC",
        "Seed: 7LB2WVPK\nSeed: 1E5\nSeed: ABC",
        "My seeds\n--------\n7LB2WVPK\n1E5\nABC",
        "Best runs\n\nseed\n7LB2WVPK\n1E5\nseed\nABC",
    ],
)
def test_a_list_is_read_as_people_type_it(read, text):
    assert read(text) == ["7LB2WVPK", "1E5", "ABC"]


def test_lines_of_several_seeds_may_have_a_shorter_one(read):
    assert read("AAAA1111, OOOO155\nBBBB2222, CCCC3333") == ["AAAA1111", "OOOO155", "BBBB2222", "CCCC3333"]


@pytest.mark.parametrize(
    "text",
    [
        ",seed\n0,AAAA1111\n1,BBBB2222\n",
        "Best runs\n\nseed,deck\nAAAA1111,red\nBBBB2222,blue\nTotal,2\n",
        "Seeds, March,\nDeck,Game seed,Stake\nRed Deck,AAAA1111,1\n,,\nBlue Deck,BBBB2222,8",
        'sep=;\r\n"Note";"Seed"\r\n"a; b\r\nc";"AAAA1111"\r\n1,5;="BBBB2222"\r\n',
        "#\tSEED\ttraining_seed\n1\taaaa1111\t7\n# none won\n2\tbbbb2222\t8\n",
        "| # | seed |\n|---|:--|\n| 1 | `AAAA1111` |\n| 2 | BBBB2222 |\n",
        "deck       seed      ante\nRed Deck   AAAA1111     8\nBlue Deck  BBBB2222     3\n",
        "seed,deck\nAAAA1111,red\nseed,deck\nBBBB2222,red\n",
        "score,seed\n#DIV/0!,AAAA1111\n#N/A,BBBB2222\n#5,AAAA1111\n# 7,CCCC3333\n",
        "luck;seed\naverage;AAAA1111\n#####;BBBB2222\nTotal;2\n",
    ],
)
def test_only_a_tables_seed_column_is_read(read, text):
    assert read(text) == ["AAAA1111", "BBBB2222"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_table_is_read_as_windows_saves_it(read, encoding):
    assert read("Née\tSeed\r\nCafé\tAAAA1111\r\n", encoding) == ["AAAA1111"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,AAAA1111\n1,BBBB2222", "line 1: .* head their column `seed`"),
        ("AAAA1111,red", "line 1: .* row of a table"),
        ("code,deck\nAAAA1111,red", "line 1: .* row of a table"),
        ("Best runs\nAAAA1111", "line 1: this could be a title"),
        ("Results\nAAAA1111\nBBBB2222", "line 1: 'Results' could be a title"),
        ("0\nAAAA1111\nBBBB2222", "line 1: '0' could be a title"),
        ('"seed"\n"1" "AAAA1111"\n"2" "BBBB2222"', "line 2: .* row of a table"),
        ("seed AAA\nseed BBB", "line 1: .* row of a table"),
        ("seed,seed\nAAAA1111,BBBB2222", "line 1: several columns"),
        ("seed,AAAA1111\ndeck,red", "line 1: a seed stands beside"),
        ("deck,seed\nred,blue,AAAA1111", "line 2: the row has 3 cells"),
        ("seed,deck\n#N/A,red\nAAAA1111,red", "line 2: the seed '#N/A'"),
        ('seed,deck\n"ABC\nDEF",red', "line 3: the seed 'ABC"),
        ("deck,seed\nred,", "line 2: the row has no seed"),
        ("seed,deck\nAAAA1111,red\nDone", "line 3: this is no row"),
        ('seed,note\nAAAA1111,"good\nBBBB2222,bad\n', "quote left open"),
        ("seed,deck\n1.23E+45,red", "line 2: .* format the column as text"),
        ("PK\x03\x04", "save the sheet as CSV"),
        ("seed,deck\n", "holds no seed"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)
