import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gcut.methods.spectral.affinity import pixel_graph
from gcut.preprocess.contours import contours
from gcut.solvers.weighted_graph import SparseGraph


@st.composite
def graphs(draw):
    shape = draw(
        st.tuples(st.integers(1, 14), st.integers(2, 14))
        | st.tuples(*[st.integers(1, 5)] * 2, st.integers(2, 5))
    )
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    colours, valid = rng.uniform(0, 100, (*shape, 2)).astype(np.float32), rng.random(shape) < 0.85
    valid.flat[:2] = True
    radius = draw(st.sampled_from([1, 2.5, 5]))
    return pixel_graph(
        colours,
        valid,
        contours(colours, valid) if draw(st.booleans()) else None,
        radius,
        None,
        workers=2,
        aspect=(2.0, 1.0, 1.0)[-len(shape) :],
    )[0], rng


def test_weights_follow_shi_and_maliks_formula():
    colours = np.random.default_rng(0).uniform(0, 100, (7, 3, 3)).astype(np.float32)
    places, flat = np.argwhere(np.ones((7, 3))), colours.reshape(-1, 3)
    distances = np.linalg.norm(places - places[:, None], axis=-1)
    alike = np.exp(-np.square(flat - flat[:, None]).sum(axis=-1) / 30**2).clip(1e-3)
    expected = alike * np.exp(-(distances**2) / 4**2) * ((distances > 0) & (distances < 5))
    graph, _ = pixel_graph(colours, None, None, 5, 30, workers=1, aspect=(1, 1))
    np.testing.assert_allclose(graph.affinity().toarray(), expected, rtol=1e-4)


@given(graphs())
def test_the_stencil_agrees_with_the_matrix(drawn):
    graph, rng = drawn
    matrix = graph.affinity().toarray()
    vectors = rng.normal(size=(3, len(matrix))).astype(np.float32)
    images = np.empty_like(vectors)
    graph.laplacian(vectors, images)
    np.testing.assert_allclose(graph.degrees, matrix.sum(axis=1), rtol=1e-5)
    np.testing.assert_allclose(images, vectors * matrix.sum(axis=1) - vectors @ matrix, atol=1e-4)
    ranks = rng.permutation(len(matrix)).astype(np.int32)
    signs = np.sign(ranks - ranks[:, None])
    np.testing.assert_allclose(graph.cut_changes(ranks), (matrix * signs).sum(axis=1), atol=1e-9)


@given(graphs())
def test_coarsening_sums_the_weights_between_groups(drawn):
    graph, _ = drawn
    groups, coarse = graph.coarsened()
    members = groups == np.arange(len(coarse.nodes))[:, None]
    expected = members @ graph.affinity().toarray() @ members.T
    assert ((groups >= 0) == (graph.degrees > 0)).all()
    np.testing.assert_allclose(
        np.diag(coarse.degrees) - coarse.dense_laplacian(), expected, atol=1e-9
    )


@given(graphs())
def test_a_subgraph_keeps_the_links_among_its_nodes(drawn):
    graph, rng = drawn
    is_kept = (rng.random(len(graph.nodes)) < 0.6) | (graph.nodes == 1)
    places = graph.nodes[is_kept]
    expected = graph.affinity().toarray()[places][:, places]
    for part in graph.subgraph(places), graph.as_sparse().subgraph(np.flatnonzero(is_kept)):
        laplacian = part.as_sparse().dense_laplacian()
        np.testing.assert_allclose(np.diag(laplacian.diagonal()) - laplacian, expected)


@given(st.integers(1, 9), st.integers(0, 60), st.integers(0, 1000))
def test_links_between_the_same_nodes_add_up(n_nodes, n_links, seed):
    rng = np.random.default_rng(seed)
    pairs = rng.integers(n_nodes, size=(n_links, 2), dtype=np.int32)
    weights, loops = rng.integers(3, size=n_links), rng.random(n_nodes)
    expected = np.diag(loops)
    for first, second in (pairs.T, pairs.T[::-1]):
        np.add.at(expected, (first, second), weights)
    graph = SparseGraph.from_links(pairs, weights, loops)
    np.testing.assert_allclose(np.diag(graph.degrees) - graph.dense_laplacian(), expected)
    assert graph.edges[:, 0].tolist() == np.triu(expected, 1).nonzero()[0].tolist()
