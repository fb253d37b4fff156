"""Which of Ray's GPUs torch can really use. Ray also counts Apple's, and ones too old for this torch."""


def gpu_trouble() -> str | None:
    """Why this process cannot learn on a GPU, if it cannot. `is_available` only counts devices."""
    import torch

    try:
        ones = torch.ones(2, 2, device="cuda")
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:  # A build without CUDA asserts.
        return str(error).strip().partition("\n")[0]
    return None


def nodes_with_gpus() -> tuple[list[dict[str, float]], str | None]:
    """The resources of each node that has GPUs. If torch fails on any of them, none and the reason."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    hosts = [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("GPU")]
    # It reserves nothing, or it would wait for other jobs. Such a task still sees the node's GPUs.
    probe = ray.remote(num_cpus=0, max_calls=1)(gpu_trouble)
    places = [NodeAffinitySchedulingStrategy(node["NodeID"], soft=False) for node in hosts]
    troubles = ray.get([probe.options(scheduling_strategy=place).remote() for place in places])
    # Ray could give a learner any of these GPUs, so one that fails rules out all.
    trouble = next(filter(None, troubles), None)
    return ([] if trouble else [node["Resources"] for node in hosts]), trouble
