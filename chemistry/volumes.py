"""A solid's volume as a sum over its atoms, which is all that its free energy needs."""

from collections.abc import Mapping

# Cubic ångströms an atom, without oxygen and with it. Fitted to OQMD's volumes (CC BY 4.0) by
# `benchmarks/thermodynamics.py --fit-volumes`.
_TABLE = """
Ac:42.6:34.8 Ag:18.4:20.1 Al:16.9:12.6 As:18.0:22.6 Au:18.3:20.9 B:5.9:6.4 Ba:48.4:33.1 Be:8.6:5.0
Bi:30.0:30.4 Br:32.2:34.3 C:7.9:16.1 Ca:33.6:22.6 Cd:21.9:21.9 Ce:35.5:29.1 Cl:26.1:28.1
Co:8.5:11.9 Cr:12.1:14.3 Cs:54.7:47.9 Cu:11.7:11.6 Dy:29.4:23.8 Er:29.2:22.2 Eu:33.5:25.4 F:7.6:9.9
Fe:9.3:13.9 Ga:17.3:16.5 Gd:30.7:24.5 Ge:17.5:18.9 H:4.4:6.3 Hf:21.4:19.7 Hg:23.4:27.0 Ho:29.3:23.0
I:44.0:36.2 In:24.4:23.8 Ir:12.9:14.3 K:44.1:32.6 La:35.3:28.7 Li:14.1:8.7 Lu:26.9:20.5
Mg:21.0:16.0 Mn:11.0:15.0 Mo:14.2:17.2 N:8.6:9.1 Na:25.8:19.4 Nb:17.1:19.0 Nd:33.5:27.2 Ni:9.3:10.5
Np:24.0:28.5 O:7.5:7.5 Os:12.2:14.4 P:15.9:20.6 Pa:26.8:28.5 Pb:28.6:29.9 Pd:14.3:16.0 Pm:33.0:27.7
Pr:34.8:29.4 Pt:14.8:17.6 Pu:24.7:28.1 Rb:50.4:40.6 Re:12.5:15.2 Rh:12.4:13.5 Ru:11.9:14.0
S:20.6:24.0 Sb:25.9:28.1 Sc:21.9:17.8 Se:25.9:29.0 Si:14.6:14.5 Sm:32.7:26.1 Sn:24.7:26.2
Sr:41.4:26.1 Ta:16.9:17.7 Tb:30.0:23.9 Tc:12.4:15.4 Te:28.4:32.4 Th:32.9:31.1 Ti:16.1:14.3
Tl:26.6:30.7 Tm:28.6:22.1 U:24.9:29.2 V:12.9:16.0 W:14.3:17.5 Y:30.0:23.2 Yb:31.2:21.0 Zn:15.6:15.9
Zr:22.0:20.8
"""
VOLUMES = {
    symbol: (float(without), float(beside_oxygen))
    for symbol, without, beside_oxygen in (entry.split(":") for entry in _TABLE.split())
}


def volume_per_atom(shares: Mapping[str, float]) -> float:
    """`shares` are the elements' atomic fractions."""
    return sum(share * VOLUMES[symbol]["O" in shares] for symbol, share in shares.items())
