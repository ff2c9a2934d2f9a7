"""A model is not shown what is far below the best match."""

QUERY = "paid annual leave days for a desk"


async def texts(library, query, **options):
    return [passage["text"] for passage in (await library.search(query, **options)).passages]


async def test_weak_matches_are_left_out_on_request(library_with, embeddings):
    library = await library_with(**embeddings.settings())
    every, strong = await texts(library, QUERY), await texts(library, QUERY, strong_only=True)
    assert "27 days" in strong[0]
    assert strong == every[: len(strong)] != every


async def test_keywords_alone_leave_nothing_out(library_with):
    library = await library_with()
    assert await texts(library, QUERY, strong_only=True) == await texts(library, QUERY)
