// Most of an agent's code is only lukewarm, and optimising it in the background costs a small machine more than it
// saves. Hot loops are still optimised, a little later. Lower values slow the first rounds, higher ones the late rounds.
Bun.unsafe.setJITPolicy(6)
