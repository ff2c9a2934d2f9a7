from graphs.quotes import quote
from tests.graphs.research.desk import passage


def test_a_table_is_quoted_by_the_row():
    table = "| City | Founded |\n| Oslo | 1040 |\n| Bergen | 1070 |"
    (claim,) = quote("Bergen", [passage("Cities", table)]).claims
    assert claim.sentence == "Bergen | 1070"
