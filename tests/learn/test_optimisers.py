import pytest
import torch
from pytorch_optimizer import SOAP

from cribbage_agents.learn.optimisers import new_optimiser, optimiser_arrays, restore_optimiser


def parameters():
    random = torch.Generator().manual_seed(0)
    return [torch.nn.Parameter(torch.randn(shape, generator=random)) for shape in [(9, 9), (9,)]]


def take_steps(optimiser, steps):
    own = optimiser.param_groups[0]["params"]
    for step in steps:
        random = torch.Generator().manual_seed(step)
        for parameter in own:
            parameter.grad = torch.randn(parameter.shape, generator=random)
        optimiser.step()
    return torch.cat([parameter.detach().flatten() for parameter in own])


@pytest.mark.parametrize("name", ["soap", "adamw"])
@pytest.mark.parametrize("stop", [0, 1, 25])
def test_a_restored_optimiser_goes_on_exactly(name, stop):
    whole = take_steps(new_optimiser(name, parameters(), 0.01), range(45))
    own = parameters()
    stopped = new_optimiser(name, own, 0.01)
    take_steps(stopped, range(stop))
    resumed = new_optimiser(name, own, 0.01)
    restore_optimiser(resumed, optimiser_arrays(stopped))
    assert torch.equal(take_steps(resumed, range(stop, 45)), whole)


def test_a_state_of_another_shape_is_refused():
    stopped = new_optimiser("adamw", parameters(), 0.01)
    take_steps(stopped, range(1))
    other = new_optimiser("adamw", parameters()[::-1], 0.01)
    with pytest.raises(ValueError, match="wrong shape"):
        restore_optimiser(other, optimiser_arrays(stopped))


def test_our_soap_takes_the_librarys_steps():
    theirs = SOAP(parameters(), betas=(0.9, 0.99), weight_decay=0.01, precondition_frequency=20)
    ours = new_optimiser("soap", parameters(), 0.01)
    assert torch.allclose(take_steps(ours, range(45)), take_steps(theirs, range(45)), atol=1e-4)


class OnMps(torch.Tensor):
    """Stands in for a tensor on a device that has no decompositions."""

    @classmethod
    def __torch_function__(cls, func, types, args=(), kwargs=None):
        if func in (torch.linalg.eigh, torch.linalg.qr):
            raise NotImplementedError
        result = super().__torch_function__(func, types, args, kwargs)
        moves = func is torch.Tensor.cpu or (func is torch.Tensor.to and str(args[1]) == "cpu")
        return result.as_subclass(torch.Tensor) if moves else result


def test_soap_finds_its_bases_on_the_cpu():
    soap = new_optimiser("soap", parameters(), 0.01)
    matrix = torch.tensor([[1.0, 0], [0, 2]]).as_subclass(OnMps)
    bases = soap.get_orthogonal_matrix([matrix, []])
    state = {"GG": [matrix, []], "Q": bases, "exp_avg_sq": matrix}
    assert soap.get_orthogonal_matrix_qr(state)[0].abs().tolist() == [[0, 1], [1, 0]]
