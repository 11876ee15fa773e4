"""Graph analysis: NetworkX finds routes, central places and communities in a generated road map."""

import networkx
from workload import ROUNDS, report

for number in range(ROUNDS):
    roads = networkx.connected_watts_strogatz_graph(300, 6, 0.1, seed=number)
    for start, end, road in roads.edges(data=True):
        road["weight"] = (start * 31 + end * 17) % 23 + 1
    centrality = networkx.betweenness_centrality(roads, k=40, weight="weight", seed=number)
    one_way = networkx.DiGraph((min(edge), max(edge), {"capacity": sum(edge) % 9 + 1}) for edge in roads.edges)
    results = [
        sorted(centrality, key=centrality.__getitem__)[-10:],
        [networkx.dijkstra_path(roads, 0, end) for end in range(10, 300, 10)],
        networkx.minimum_spanning_tree(roads).size("weight"),
        sorted(map(sorted, networkx.community.greedy_modularity_communities(roads))),
        networkx.triangles(roads),
        networkx.maximum_flow_value(one_way, 0, 299),
        networkx.dag_longest_path(one_way),
    ]
    report("map", repr(results))
