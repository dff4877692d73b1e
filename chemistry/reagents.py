"""Whether a formula is a compound that someone could buy or has used, rather than an invention.

Charge balance can't tell: it passes BaC7, BaUPuTi and TiO2.001. So these model-written tables list
the families of compounds that are sold, or made as a step of a synthesis.

In a formula, `{Ca,Sr}` stands for each of its members in turn, and a member in small letters for
the group of that name. Water is left out, so a hydroxide is listed as its oxide, or the reverse.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache, lru_cache
from math import ceil, floor, gcd

from .charge import can_be_neutral
from .elements import COUNTED_SYMBOL, RARE_EARTHS
from .formula import Amount, Doped, Formula, formula_unit, scaled, unit_of

_GROUPS = {
    "alkali": "Li,Na,K,Rb,Cs",
    "earth": "Ca,Sr,Ba",
    "rare": "Sc,Y,La,Ce,Pr,Nd,Sm,Eu,Gd,Tb,Dy,Ho,Er,Tm,Yb,Lu",
    "late": "Mg,Mn,Fe,Co,Ni,Zn",
    "early": "Ti,Zr,Hf,V,Nb,Ta",
    # The cations that form salts with nearly any acid, by charge.
    "mono": "alkali,NH4,Ag,Tl",
    "di": "earth,late,Be,Cu,Cd,Pb",
    "tri": "rare,Al,Ga,In,Cr,Fe,Bi",
    "halogen": "F,Cl,Br,I",
    "chalcogen": "S,Se,Te",
    "pnictogen": "P,As,Sb",
    "alkyl": "CH3,C2H5,C3H7,C4H9",
}

# These may hold water.
_SALT_FAMILIES = {
    "oxides and hydroxides": """
        {mono}OH {mono,Cu}2O {di,Sn,Hg,Pd,Pt,Ag,Eu,Ti,V,Nb,Si,Ge}O
        {tri,B,Ti,V,Mn,Co,Ni,Rh,Ir,Au,As,Sb,Tl,P,Pu,Am}2O3 {tri,B,Mn,Co,Ni,Rh,Ru,Ir,Au,V,As}OOH
        {Si,Ge,Sn,Pb,Ti,Zr,Hf,V,Nb,Cr,Mo,W,Mn,Tc,Re,Ru,Os,Rh,Ir,Pt,Pd,Ce,Pr,Tb,S,Se,Te}O2
        {Th,U,Np,Pu,Am}O2 {P,As,Sb,V,Nb,Ta,I,Np}2O5 {P,As,Sb,V,Nb,Ta,I}O2OH {Cr,Mo,W,Re,U,S,Se,Te}O3
        {Re,Tc,Mn}2O7 {Ru,Os,U}O4 {Mn,Fe,Co,Pb}3O4 Pr6O11 Tb4O7 Tb7O12 U3O8 SbO2 BiO2 Sb6O13 V6O13
        Ti3O5 Ti4O7 W18O49 {alkali}2O2 {Na,K,Rb,Cs}O2 {earth,Mg,Zn,Cd}O2 H{Cl,I,Re}O4 H3PO2 H3PO3
    """,
    "carbonates": """
        {mono}2CO3 {alkali,NH4}HCO3 {di,Eu}CO3 {rare,Bi}2(CO3)3 {rare,Bi}2O2CO3 {rare}OHCO3
        {Cu,Co,Ni,Zn,Mg}2CO3(OH)2 {Cu,Pb}3(CO3)2(OH)2 {Zn,Co,Ni}5(CO3)2(OH)6 {Ni,Zn}3CO3(OH)4
        Mg5(CO3)4(OH)2 Mg4(CO3)3(OH)2 {Zr,Ce,Th}(CO3)2 {ZrO,UO2}CO3 CaMg(CO3)2 NH4AlCO3(OH)2
        {earth,Mg}(HCO3)2 {Ni,Co}5(CO3)4(OH)2 Ni5CO3(OH)8 Zr2O2CO3(OH)2 (NH4)2ZrO(CO3)2
        Na3H(CO3)2 NH4NH2CO2 Na2CO3H2O2 Na4(CO3)2(H2O2)3
    """,
    "nitrates and nitrites": """
        {mono,Hg}NO3 {di,Pd,Pt,Hg,Sn,ZrO,HfO,TiO,UO2}(NO3)2 {tri,Rh,Ru,Tl}(NO3)3 BiONO3 VO(NO3)3
        {Zr,Hf,Ti,Ce,Th,Pu}(NO3)4 (NH4)2Ce(NO3)6 RuNO(NO3)3 Bi5O(OH)9(NO3)4 {alkali,Ag}NO2
        {earth}(NO2)2 {Pt,Pd}(NH3)4(NO3)2 {Pt,Pd}(NH3)2(NO2)2 Co(NH3)6(NO3)3 Na3Co(NO2)6 Cu2(OH)3NO3
        ZrOH(NO3)3 Pt(NH3)4(OH)2 C(NH2)3NO3
    """,
    "carboxylates": """
        {mono,Cu}CH3COO {di,Pd,Sn,Hg,ZrO,UO2}(CH3COO)2 {tri,Mn,Sb,Rh}(CH3COO)3
        {Zr,Pb,Sn,Si}(CH3COO)4 {Al,Fe}OH(CH3COO)2 Cr3(CH3COO)7(OH)2 {mono}2C2O4 {di,Sn,VO,TiO}C2O4
        {rare,Fe,Bi,Al,Cr}2(C2O4)3 {Zr,Ce,Th}(C2O4)2 {NH4,K}2TiO(C2O4)2 {earth}TiO(C2O4)2
        NH4NbO(C2O4)2 {Nb,Ta}(HC2O4)5 {Nb,Ta}2(C2O4)5 {NH4,K}3Fe(C2O4)3 {alkali,NH4}HCOO {di}(HCOO)2
        {rare,Al}(HCOO)3 {alkali,NH4}3C6H5O7 {di}3(C6H5O7)2 {Fe,Bi,Al,La,Y}C6H5O7 {alkali,Ag}CF3COO
        {di}(CF3COO)2 {rare}(CF3COO)3 {earth,late,Cu}(C2H5COO)2 {Ca,Mg,Fe,Zn}(C3H5O3)2
        {earth,late,Cu,Sn,Pb}(C7H15COO)2 {rare,Bi,Fe}(C7H15COO)3 {Mg,Ca,Zn}(C17H35COO)2
        {Na,K,NH4}2C4H4O6 KNaC4H4O6 {earth,late,Cu}C4H4O6 K2Sb2(C4H2O6)2 {Na,K,NH4}2C6H6O7
        {Li,Na,K,NH4}H2C6H5O7 (NH4)3Fe(C6H5O7)2 {Na,K}{C17H33COO,C17H35COO,C6H11O7,C6H7O6,C3H5O3}
        {Ca,Mg,Mn,Fe,Zn,Cu}(C6H11O7)2 {late,Cd,Pb,Cu}(C17H33COO)2 {rare,Fe,In}(C17H33COO)3
        {Zr,Ti}(C7H15COO)4 Bi(C9H19COO)3 Na2C10H14N2O8 Na4C10H12N2O8 (NH4)2Ti(OH)2(C3H4O3)2
        {Na,K}HC2O4 (NH4)3NbO(C2O4)3 {earth}ZrO(C2O4)2 {rare}(C2H5COO)3 Ti(CH3COO)4
        {Na,K}HC4H4O6 KHC8H4O4 {Na,K}C7H5O{2,3} BiC7H5O4 Na2C4H4O4 NH4HC2O4 NaFeC10H12N2O8 FeC4H2O4
        Li{C17H35COO,C7H15COO,C3H5O3} Al{(C17H35COO),(C3H5O3)}3 Nb(C7H15COO)5 AgC9H19COO TlHCOO
        {Mo,Rh}2(CH3COO)4 Au(CH3COO)3 Pb3(CH3COO)2(OH)4 ZrOH(CH3COO)3 Cu2C6H4O7 MgHC6H5O7
        LiB(C2O4)2 CH(NH2)2CH3COO
    """,
    "acetylacetonates": """
        {alkali,Ag}C5H7O2 {di,Pd,Pt,VO,TiO,MoO2}(C5H7O2)2 {Zr,Hf}(C5H7O2)4
        {rare,Al,Ga,In,V,Cr,Mn,Fe,Co,Ru,Rh,Ir}(C5H7O2)3 Ti(OC3H7)2(C5H7O2)2
        {earth,late,Cu,Pb}(C11H19O2)2 {rare,Fe,Mn,Bi}(C11H19O2)3 {Ce,Zr}(C11H19O2)4 Sn(C5H7O2)2
    """,
    "halides": """
        {mono,H,Hg}{halogen} {Cu,Au,In}{Cl,Br,I} {di,Sn,Ge,Hg,Pd,Eu,Sm,Yb,Cr,V}{halogen}2
        {tri,Sb,As,B,P,Ti,V}{halogen}3 {Mn,Co}F3 AgF2 {Ru,Rh,Ir,Os,Au,Tl,Re,Mo,U}{Cl,Br}3
        Pt{Cl,Br,I}2 {Si,Ge,Sn,Ti,Zr,Hf,Te,Se,Th,U}{halogen}4 {Ce,Tb,V,Pb}F4 {V,Pt,Ir,W,Nb}Cl4
        {Nb,Ta}{halogen}5 {Sb,P,Mo,Re}{F,Cl}5 {W,Mo,S,U}F6 W{Cl,Br}6 {rare,Bi}O{halogen}
        {Fe,Sb,V}OCl {Zr,Hf,Ti,V,S,Se}OCl2 {V,Nb,P}O{F,Cl}3 {Mo,W,U}O2Cl2 WOCl4 {Nb,Ta}O2F TiOF2
        S2Cl2 {NH4,Na,K}HF2 {H,NH4,Na,K}2{Si,Ti,Zr,Ge}F6 {NH4,Li,Na,K}3AlF6 K2{Nb,Ta}F7 K2MnF6
        {H,NH4,Na,K}2{Pt,Ir,Pd}Cl6 {H,NH4,Na,K}2{Pt,Pd}Cl4 {H,Na,K}AuCl4 {Pt,Pd}(NH3)4Cl2
        {H,NH4,Li,Na,K}{BF4,PF6} {CH3NH3,CH(NH2)2}{Cl,Br,I} {alkali,NH4}{ClO3,ClO4,BrO3,IO3,IO4}
        {di}(ClO4)2 {earth}(ClO3)2 {Li,Na,K}ClO{1,2} SCl2 Mo{Cl,Br,I}2 MoI3 PtI4 NH3OHCl
        {tri}(ClO4)3 AgClO{3,4} {earth,Cu}(IO3)2 Ca(ClO)2 {Co,Ru}(NH3)6Cl3 Ni(NH3)6Cl2 N2H5Cl
        N2H6Cl2 {C2H5NH3,C4H9NH3,C8H9NH3,C(NH2)3,(CH3)2NH2,N(CH3)4,N(C2H5)4,N(C4H9)4}{Cl,Br,I}
        {NH4,K}2{Sn,Te,Os,Ru,Re}Cl6 {NH4,Na,K}3{Rh,Ir}Cl6 (NH4)3{Fe,Ga,In,Sc,V,Cr}F6 {Li,Na}AlCl4
        {Na,K}{As,Sb}F6 Al2Cl(OH)5 {earth,Pb}F{Cl,Br} {Na,K}2PO3F LiN(CF3SO2)2 {Li,Na,K,Ag}CF3SO3
        {Zn,Cu,Mg}(CF3SO3)2 {rare,Bi,In,Al}(CF3SO3)3 LiN(SO2F)2 LiAsF6 {late,Cu}(BF4)2 NOBF4
        {earth,Mg,Zn}SiF6 {Pt,Pd}(NH3)2Cl2 Co(NH3)5Cl3 {H,K}AuBr4 NH4AuCl4 RuNOCl3 K2RuCl5 K2HgI4
        Cu2Cl(OH)3 (NH4)2CuCl4 KMgCl3 SO2Cl2
    """,
    "salts of sulfur, selenium and tellurium": """
        {mono}2SO4 {alkali,NH4}HSO4 {di,Sn,Hg,Pd,VO,TiO,ZrO,UO2}SO4 {tri,Sb,Ti,V,Rh}2(SO4)3
        {Ti,Zr,Hf,Ce,Sn,Th}(SO4)2 {NH4,K,Na}{Al,Fe,Cr}(SO4)2 (NH4)2{Fe,Ni,Co}(SO4)2 {rare}2O2S
        {alkali,NH4}2{SO3,S2O3,S2O8,SeO3,SeO4,TeO3,TeO4} {earth,Zn,Cu,Pb}{S,Se,Te}O3 {Na,K,NH4}HS
        {alkali}2S2O7 {earth,Zn,Cu}{Se,Te}O4 {rare}2O2SO4 {Na,K,NH4}2S {Na,K,NH4}SCN
        {NH4,K}2{Mo,W}S4 {Ag,Tl}2{S,Se,Te}O{3,4} Na2S2O{4,5} KHSO5 {Li,Na,K,NH4,H}SO3NH2 NaHSO3
        {Cu,Ag}SCN {Pb,Co}(SCN)2 NaC12H25SO4 Na3SbS4 (NH4)2{Mg,Mn,Cu,Zn}(SO4)2
        (NH4)4Ce(SO4)4 {Rb,Cs}Al(SO4)2 K2Mg(SO4)2 N2H6SO4 (NH3OH)2SO4 Cu(NH3)4SO4 Cu4SO4(OH)6
        CrOHSO4 K2S2O5 NH4HSO3 NaHSeO3 CaS2O3 {Li,CH3NH3}SCN {Ba,Hg}(SCN)2 KSeCN NaC18H29SO3
        NaC20H37O7S NaS2CN(C2H5)2 Zn(S2CN(C2H5)2)2 KC3H5OS2 {CH3,CF3,C7H7}SO3H
    """,
    "phosphates and arsenates": """
        {alkali,NH4,Ag}3PO4 {alkali,NH4}2HPO4 {alkali,NH4}H2PO4 {alkali,NH4}PO3 {alkali}4P2O7
        Na5P3O10 {Na,NH4}H2PO2 {di}3(PO4)2 {di}HPO4 {di,Sn,VO}2P2O7 {di}(PO3)2 {tri,B,Mn,V,VO}PO4
        {Al,La,Y,Fe}(PO3)3 {Ti,Zr,Hf,Si,Sn}P2O7 NH4{late}PO4 Li{Mn,Fe,Co,Ni}PO4 Ca4P2O9
        {earth}5(PO4)3{OH,F,Cl} Ca10(PO4)6{(OH)2,F2} {alkali,NH4}H2AsO4 {alkali,NH4}2HAsO4
        {Na,K}3AsO4 NaAsO2 {Bi,Fe,Al}AsO4 {earth,Mg,Mn,Zn}(H2PO4)2 Al(H2PO4)3 {Ti,Zr}(HPO4)2 VOHPO4
        {Ag,Tl}PO3 Ag4P2O7 Na2H2P2O7 (NaPO3)6 {rare,Bi,Cr,Ga,In}(PO3)3 {Li,Na,K}{di}PO4
        {Li,Na,K}{Ti,Zr,Ge}2(PO4)3 {Li,Na}3{V,Fe}2(PO4)3 KTiOPO4 NaNH4HPO4 Ca(H2PO2)2 {Na,K}2HPO3
        {Na,K}H2PO3 {Na2,Ca}C3H7O6P
    """,
    "borates, silicates and aluminates": """
        {alkali}BO2 {alkali,NH4}2B4O7 Li3BO3 LiB3O5 {NH4,K}B5O8 {earth,Zn}B2O4 {earth}B4O7
        {rare,Fe}BO3 {alkali}2{Si,Ge}O3 {Li,Na}4{Si,Ge}O4 {Li,Na,K}2Si2O5 {earth,Mg,Mn,Pb}SiO3
        {earth,late}2SiO4 {Ca,Sr}3SiO5 {Zr,Hf}SiO4 {rare}2{SiO5,Si2O7} Al2SiO5 Al6Si2O13
        Al2Si2O5(OH)4 Mg3Si4O10(OH)2 {Li,Na,K}AlO2 Li5AlO4 Ca3Al2O6 {Li,Na,K}Al{SiO4,Si2O6,Si3O8}
        {earth,Mg,Mn,Cu,Cd,Pb}GeO3 Bi4{Si,Ge}3O12 Bi12{Si,Ge,Ti}O20 {earth,Mg,Zn}3(BO3)2 NaBO3
        {earth}Al2Si2O8 CaMgSi2O6 Mg2Al4Si5O18 Ca12Al14O33 {Ca,Sr}{Al4O7,Al12O19} Ca2B6O11 PbB4O7
        Na2B8O13 Zn2B6O11 Mg6Al2CO3(OH)16
    """,
    "salts of metal acids": """
        {alkali,NH4,Ag}VO3 {alkali}3VO4 {alkali,NH4,Ag}2{Cr,Mo,W}O4 {alkali,NH4}2{Cr,Mo,W}2O7
        (NH4)6Mo7O24 (NH4)10W12O41 (NH4)6W12O39 H3P{Mo,W}12O40 {alkali}MnO4 {alkali,NH4,Ag}ReO4
        {Li,Na,K}2SnO3 {Na,K}{Sb,Bi}O3 K{Ru,Tc}O4 {K,Na}2{Ru,Os}O4 {di}{Cr,Mo,W}O4
        {K,Na}{3,4}Fe(CN)6 {Na,K,Cu,Ag}CN {Ni,Zn}(CN)2 H4Si{Mo,W}12O40 (NH4)3P{Mo,W}12O40
        (NH4)2Mo4O13 (NH4)4Mo8O26 Tl2{Cr,Mo,W}O4 K3{Co,Cr,Mn}(CN)6 K2{Ni,Pt}(CN)4 K{Ag,Au}(CN)2
        {Na,K}OCN K2FeO4 K2MnO4 BaMnO4 K4Nb6O17 K8{Nb,Ta}6O19 Na6W12O39 Na3P{Mo,W}12O40 Na4V2O7
        {Na,NH4}6V10O28 (NH4)2V6O16 (NH4)2U2O7 Na2Fe(CN)5NO Fe4(Fe(CN)6)3
    """,
}

# In molecules. Ba(OH)2·8H2O is BaO with nine, and Al2(SO4)3 has 18.
_USUAL_MOST_WATER = 12
_MOST_WATER = {
    "oxides and hydroxides": 9,
    "salts of sulfur, selenium and tellurium": 18,
    "salts of metal acids": 30,
}

_DRY_FAMILIES = {
    "elements": """
        {alkali,di,tri,early,halogen,chalcogen,pnictogen,H,B,C,N,O,Si,Ge,Sn,Tl,Hg,Mo,W,Tc,Re,Ru,Os}
        {Rh,Ir,Pd,Pt,Ag,Au,Th,U,Np,Pu,Am,He,Ne,Ar,Kr,Xe} {halogen,H,N,O}2 O3 C60
    """,
    "gases, solvents, fuels and other organics": """
        H2O H2O2 CO CO2 NH3 NO NO2 N2O HNO3 N2H4 N2H4H2O NH2OH CH4 C2H2 C2H4 C2H6 C3H8 C6H6 C7H8
        C6H14 {alkyl}OH C2H4(OH)2 C3H6(OH)2 C3H5(OH)3 C4H10O3 CH3COCH3 C5H8O2 C2H4O HCHO HCOOH
        CH3COOH C2H5COOH H2C2O4 H2C2O4(H2O)2 H2CO3 C6H8O7 C6H8O7H2O C6H8O6 C4H6O6 C4H6O5 C3H6O3
        C4H6O4 C4H4O4 C6H10O4 C17H33COOH C17H35COOH C6H12O6 C12H22O11 C6H10O5 CO(NH2)2 CO(N2H3)2
        NH2CH2COOH C3H7NO2 C10H16N2O8 C6H12N4 C3H6N6 CH2N2 C2H4N4 C3N4 C2H4(NH2)2 C2H7NO C4H11NO2
        C6H15NO3 C3H7NO C3H5NO C6H9NO CH3CN CH3NH2 C18H37N CS(NH2)2 CH3CSNH2 C3H7NO2S C2H6SO CS2
        H2{chalcogen} C2F4 CF4 CCl4 NF3 XeF2 CF3COOH C19H42BrN C19H42ClN
        N{(CH3)4,(C2H5)4,(C3H7)4,(C4H9)4}OH C5H12 C7H16 C8H18 C6H12 C8H10 C10H8 C18H36 C8H8 C5H11OH
        C6H13OH C8H17OH C6H5OH C7H8O C4H8O C4H8O2 C3H8O2 C4H10O2 C6H14O4 C8H18O5 C6H14O6 C10H18O
        C12H10O C14H14O C6H6O2 C4H6O3 C2H4O3 C7H6O2 C7H6O3 C8H6O4 C9H6O6 C8H16O2 C12H24O2 C16H32O2
        C3H4O2 C3H4O4 C6H12O6H2O C5H5N C5H9NO C4H9NO C6H7N C6H15N C8H19N C12H27N C16H35N C3H4N2
        C4H6N2 C3H3N C6H9NO6 C4H7NO4 C5H9NO4 C14H23N3O10 CH5N3 C12H26S C24H51P C24H51PO C18H15P
        CH2Cl2 CHCl3 C2H2F2 C2H3Cl HCN C6H5Cl C6H4Cl2 C12H26 CH3NO CH3NO2 C2H5NO C3N3Cl3
        C3H3N3O3 C4H11NO3 C8H12ClNO2 C6H14N2O2 C6H14N4O2 C6H9N3O2 C5H11NO2S C10H17N3O6S C76H52O46
        C6H18O24P6 C8H7NO4 C10H8N2 C12H8N2 C12H8N2H2O C9H7NO C4H8N2O2 C4H13N3 C4H10N2 C2H4O2S
        C3H6O2S C3H4O3 C5H10O3 C6H12O7 C7H6O5 C42H70O35 C12H22O11H2O C21H38ClN (CH6N3)2CO3
        CO(NH2)2H2O2
    """,
    "alkoxides and organometallics": """
        {Li,Na,K}O{alkyl} {earth,Mg}(O{alkyl})2 {Al,B,Ga,In,Sb,Fe,Y,La,VO,PO,P}(O{alkyl})3
        {Si,Ge,Sn,Ti,Zr,Hf}(O{alkyl})4 {Nb,Ta}(O{alkyl})5 W(OC2H5)6 {Cr,Mo,W}(CO)6 Fe(CO)5 Ni(CO)4
        {Mn,Re}2(CO)10 Co2(CO)8 Ru3(CO)12 {Fe,Co,Ni}(C5H5)2 {Al,Ga,In}(CH3)3 Zn(C2H5)2
        Fe2(CO)9 Fe3(CO)12 {rare,Bi}(OC3H7)3 LiC4H9 {CH3,C2H5}Si(O{CH3,C2H5})3 C9H23NO3Si
        (CH3)3SiCl C6H19NSi2 C6H18OSi2 C9H20O5Si C6H16O3SSi C8H18O3Si {Ti,Zr,Hf}(N(CH3)2)4
        {Ti,Zr}(C5H5)2Cl2 Mg(C5H5)2 LiN(Si(CH3)3)2 NaB(C6H5)4 NaBH3CN BF3C4H10O Bi(C6H5)3 TlOC2H5
        Sn(C4H9)2Cl2 C4H9SnCl3 C32H64O4Sn Ce(OC3H7)4 {Zn,Cu}(OCH3)2
    """,
    "hydrides, nitrides and carbides": """
        {alkali}H {earth,Mg,Ti,Zr,Hf,rare}H2 {rare,Al,P,As}H3 {Si,Ge}H4 B2H6 NH3BH3
        {Li,Na,K}{B,Al}H4 {Mg,Ca}(BH4)2 {alkali}NH2 {earth,Mg}(NH2)2 Li2NH {alkali}N3 Ba(N3)2
        {Li,Cu}3N {earth,Mg,Be,Zn}3N2 {earth}2N {rare,early,B,Al,Ga,In,Cr,U}N {Si,Ge}3N4
        {Cr,Mo,W,Fe}2N {Fe,Mn}4N Fe3N Ta3N5 P3N5 TaON Si2N2O Si(NH)2 {earth,Mg}SiN2 CaCN2
        {early,Si,W,Mo,U}C {Mo,W}2C B4C Al4C3 Cr3C2 Fe3C {earth}C2 Ti3{Al,Si}C2
        {Ti,V,Cr,Nb,Ta}2{Al,Ga}C Ti2AlN {Li,Na}3AlH6 Mg2NiH4 Mg2FeH6 {Mn,V,Nb,Ta,Co}2N Ni3N Mn3N2
        {Mo,W}N Li{Mg,Ca,Sr,Zn}N Li3{B,Al,Ga}N2 LiSi2N3 {earth}2Si5N8 CaAlSiN3 {earth}NH
        {Ca,Sr}(N3)2 {V,Nb,Ta}2C Cr7C3 Cr23C6 Li2C2 {rare}C2 Li2CN2 {earth}TaO2N LaTiO2N
    """,
    "chalcogenides": """
        {alkali,Cu,Ag,Tl}2{chalcogen} {di,Hg,Sn,Ge,Ga,In,Eu,Sm,Yb,Cr,Pd}{chalcogen}
        {rare,Al,Ga,In,Cr,As,Sb,Bi,B}2{chalcogen}3
        {early,Si,Ge,Sn,Mo,W,Re,Fe,Co,Ni,Pt,Ru,U}{chalcogen}2 {P,Sb,As}2{S,Se}5 P2S3 P4S3 AsS Ni3S2
        Co9S8 Co3S4 MoS3 {Na,K}2{S,Se}{2,3,4} SeS2 {Li,Na}3PS4 Au2S Au2S3 {Ti,Nb,Ta}S3
        {Li,Na,K,Cu,Ag,Tl}{Al,Ga,In,Sb,Bi}{chalcogen}2 {Li,Na,K,Cu,Ag}{Cr,Fe}{S,Se}2 Tl{chalcogen}
        {earth,Zn,Cd,Hg,Mn,Pb,Eu}{Ga,In}2{S,Se}4 {Zn,Cd,Cu,Fe}Cr2{S,Se}4
        {Li,Na,Cu,Ag}2{Ge,Sn}{S,Se}3 {Li,Na}4{Si,Ge,Sn}S4 {Na,Cu}3Sb{S,Se}{3,4} Cu2ZnSn{S,Se}4
        {Sr,Ba}{Ti,Zr,Hf}S3 {rare}{S,Se,Te} {rare}{S,Se,Te}2 Ba{S,Se}{2,3} {Fe,Ni}3S4 Fe7S8
        Mo6{S,Se}8 {Sb,Bi}{S,Se,Te}{Cl,Br,I} Bi2O2{S,Se} BiCu{S,Se}O {Li,Na,K}2{S,Te}{2,3,5,6}
        Li6PS5{Cl,Br,I} {Pd,Ir,Rh,Mn}{S,Se,Te}2 PtS
    """,
    "intermediate halides": """
        {Cs,Rb,CH3NH3,CH(NH2)2}{Pb,Sn}{Cl,Br,I}3 {Na,K,Rb,Cs,NH4}{late,Ca,Cu}F3 {Li,Na,K}{rare}F4
        Ba{Mg,Zn}F4 BaLiF3 Li3{Y,In,Sc,Er}{Cl,Br}6 Cs4Pb{Br,I}6 Cs3{Sb,Bi}2{Br,I}9 RbAg4I5
    """,
    "pnictides, borides, silicides and master alloys": """
        {rare,Al,Ga,In,Mn,Fe,Co,Ni,Cr}{pnictogen} {Li,Na,K,Cu}3{pnictogen} {Fe,Co,Ni,Mn}2{P,As,B}
        {earth,Mg,Zn,Cd}3{P,As}2 {earth,Na,K,Ru}As {Fe,Ni}3P Sn4P3 BP {early,Mg,Al,Cr}B2
        {earth,rare}B6 {Fe,Co,Ni,Cr,Mo,W}B {Mo,W,Ti,Zr,Cr,Fe,Ca,Sr,Ba,Nb,Ta}Si2 {Fe,Mn,Co,Ca}Si
        Mg2{Si,Ge,Sn,Ni} {Ti,Ni,Fe,Li}Al MgNi2 {rare,Ca}{Co,Ni}5 {rare}{Al,Si,Fe,Co,Ni}2
        {rare}{Si,Ge} {rare}2{Fe,Co}17 {early,Ni}Al3 {Ti,Ni,Fe}3Al Ti{Fe,Ni} {earth}2{Si,Ge,Sn,Pb}
        {Li,Na,K}{Si,Ge,Sn} Mg17Al12 {Co,Rh,Ir}Sb3 {Zn,Cd}Sb Zn4Sb3 Mg3{Sb,Bi}2 {Li,Na,K,Cs}3Bi MnBi
        {Zn,Cd}{Si,Ge,Sn}{P,As}2 {Fe,Ni,Co,Pt}{P,As,Sb}2 Nb3Sn V3Si {Ni,Co}3B
    """,
    "intermediate oxides": """
        {earth,Pb}{Ti,Zr,Hf,Sn}O3 {earth}{Mn,Ru}O3 {Sr,Ba}{Ce,Fe,Co}O3 {late,Cd}TiO3
        {earth,Mg,Zn}2{Ti,Sn,Ge}O4 BaTi2O5 BaTi4O9 Bi4Ti3O12 {Li,Na,K}2{Ti,Zr}O3 Li2{Mn,Co,Ru}O3
        Li4Ti5O12 {Na,K}2Ti3O7 {Na,K}2Ti6O13 Al2TiO5 ZrTiO4 TiNb2O7 {rare}2{Ti,Zr,Sn}2O7
        {alkali,Ag}{Nb,Ta}O3 Li3{Nb,Ta}O4 {earth,late,Cu,Pb}{Nb,Ta}2O6 {rare,Bi,Fe,In,Cr}{V,Nb,Ta}O4
        {earth}3(VO4)2 {earth}2{V,Nb,Ta}2O7 {earth,late,Cu}{Al,Ga,Cr,Fe}2O4 {Sr,Ba}Fe12O19
        {Li,Na}{Co,Ni,Mn,Fe,Cr}O2 LiMn2O4 {rare}{Al,Cr,Mn,Fe,Co}O3 La{Ga,Ni}O3 BiFeO3
        {Y,Gd,Lu}3{Al,Ga,Fe}5O12 Bi2{Mo,W}O6 {rare,Al,Bi}2({Mo,W}O4)3 {earth}CuO2 {Ca,Sr}2CuO3
        {La,Nd}2CuO4 Li2CuO2 Y2Cu2O5 {rare}2BaCuO5 {rare}Ba2Cu3O{6,7} Ba2Cu3O{5,6}
        SrCu2O2 Bi2CuO4 {Pr,Sm,Eu,Gd}2CuO4 {La,Pr,Nd}2{Ni,Co}O4 CaCu3Ti4O12 Bi2Sr2CuO6 {earth}2PbO4
        {Sr,Ba}{Pb,Ir,Mo,V,Nb}O3 Ca{Ir,V}O3 Ba{Bi,Pr,Tb,Ni}O3 {Zn,Cd,Mg}SnO3 {Sr,Ca}2{Mn,Ru,Ir}O4
        {Ca,Sr}2{Fe,Co}2O5 Ba2In2O5 Ca3Co4O9 Ca3Co2O6 {earth}Bi2O4 {Ca,Sr}2Bi2O5 {Ca,Sr}3Ti2O7
        {alkali,Cu,Ag}{Al,Ga,In,Sc,Y,Cr,Fe}O2 Li{Al,Ga,Fe}5O8 Li5{Ga,Fe}O4 NaAl11O17 K{Co,Mn}O2
        {earth,Cd}In2O4 {Sr,Ba}{rare}2O4 {late,Cu}{Mn,Co}2O4 {Mn,Fe,Co}2TiO4 MgTi2O5 Fe2TiO5 NiMnO3
        {Li,Na}2{Ru,Ir,Pt,Hf}O3 Li4Mn5O12 {K,Cs}2{Ti2O5,Ti4O9} Ba2Ti9O20 Bi2Ti4O11
        {late}4{Nb,Ta}2O9 {Sr,Ba}5{Nb,Ta}4O15 {Zn,Mg}3{Nb,Ta}2O8 {rare}3{Nb,Ta}O7 {Li,K}Nb3O8
        {Cd,Pb}2{Nb,Ta}2O7 {K,Rb,Cs,H}{Ca,Sr}2Nb3O10 {K,Rb,Cs}LaNb2O7 {Al,Ga,Sb}{V,Nb,Ta}O4
        {earth,Pb}Bi2{Nb,Ta}2O9 {earth,Pb}Bi4Ti4O15 Bi3Ti{Nb,Ta}O9 {Na,K}BiTi2O6 Bi2{Ti,Sn,Ru}2O7
        {earth,late,Cu,Pb}{V,Sb}2O6 {late,Cu,Pb}2V2O7 {late,Cu,Pb}3(VO4)2 {Li,Na,K}V3O8 Bi4V2O11
        {Li,Ag}SbO3 {rare,Bi,Fe}SbO4 {rare}{Ti,V,Ga,In,Sc,Ni}O3 {rare}2TiO5 {rare}2{Hf,Ru}2O7
        {rare}3{Al,Ga,Fe}5O12 {Y,Gd}4Al2O9 Bi2Fe4O9 {rare}2{Mo,W}O6 La2Mo2O9 {Fe,Cr,In}2({Mo,W}O4)3
        {Li,Na,K}{rare,Bi}({Mo,W}O4)2 {earth}3{Mo,W}O6 Zr{Mo,W}2O8 Li7La3Zr2O12 {Li,Na,K}2Te2O5
    """,
}

# The hydroxides, carbonates and oxalates of each group precipitate together, in any proportions.
_COPRECIPITATING = (
    frozenset({"Mg", "Mn", "Fe", "Co", "Ni", "Cu", "Zn", "Al", "Cr"}),
    frozenset({"Ca", "Sr", "Ba"}),
    frozenset({"Ti", "Zr", "Hf", "Sn"}),
    frozenset({"Nb", "Ta"}),
    RARE_EARTHS,
)
# In molecules. An analysis may give any amount of water, but a trace makes no hydrate.
_LEAST_WATER = Fraction(1, 10)

_CHOICE = re.compile(r"\{(.*?)\}")
_BRACKET = re.compile(r"\(([^()]*)\)(\d*)")
# Ni0.33Co0.33Mn0.33(OH)2 is meant for LiNi1/3Co1/3Mn1/3O2.
_ROUNDING = 0.011

_Dry = frozenset[tuple[str, Amount]]


@lru_cache(maxsize=8192)
def is_reagent(formula: Formula) -> bool:
    """Whether the composition is in one of the families, perhaps as a hydrate."""
    dry, hydrogen = _dried(formula_unit(formula))
    hydrogen += 2 * formula.unknown_water
    usual = listed_reagents().get(dry, frozenset())
    return hydrogen in usual or {floor(hydrogen - 2 * _LEAST_WATER), ceil(hydrogen)} <= usual


@lru_cache(maxsize=8192)
def is_mistyped_reagent(formula: Formula) -> bool:
    """Whether it has a reagent's elements, in whole amounts that cannot be neutral: LiCO3.

    Real compounds fail the charge check too, but they are listed (SiO), have fractional amounts
    (Na2O1.14), or are like no reagent (Ba2CaCu2O8).
    """
    if can_be_neutral(formula) or is_reagent(formula):
        return False
    amounts = formula.anhydrous.elements
    is_whole = all(amount.denominator == 1 for amount in amounts.values())
    return is_whole and frozenset(amounts) - {"H", "O"} in _reagents_elements()


def is_hydrate_of(formula: Formula, other: Formula) -> bool:
    """Whether two compounds differ by nothing but whole or half molecules of water."""
    dry, hydrogen = _dried(formula_unit(formula))
    other_dry, other_hydrogen = _dried(formula_unit(other))
    is_element = len(formula.elements) == 1 or len(other.elements) == 1
    return dry == other_dry and not is_element and abs(hydrogen - other_hydrogen) in _hydrogen(0)


def is_made_for(formula: Formula, target: Formula) -> bool:
    """Whether it is a step on the way to this very target: its undoped host, or a coprecipitate."""
    is_host = isinstance(target, Doped) and formula == target.host
    return is_host or is_coprecipitate(formula, target)


def is_coprecipitate(formula: Formula, target: Formula) -> bool:
    """Whether it is a salt of like metals in the target's proportions: Ni0.8Co0.2(OH)2."""
    amounts, wanted = formula.elements, target.elements
    metals = amounts.keys() - {"C", "H", "O"}
    if len(metals) < 2 or "O" not in amounts or not metals <= wanted.keys():
        return False
    if amounts.keys() == wanted.keys() or not any(metals <= each for each in _COPRECIPITATING):
        return False
    total, whole = (Fraction(sum(each[m] for m in metals)) for each in (amounts, wanted))
    if any(abs(amounts[m] / total - wanted[m] / whole) > _ROUNDING for m in metals):
        return False
    anion = {symbol: amount for symbol, amount in amounts.items() if symbol not in metals}
    # It is the salt of one of its metals, such as M(OH)2, M2O3 or M3O4.
    atoms = round(total) if abs(total - round(total)) <= len(metals) * _ROUNDING else total
    return any(
        is_reagent(Formula({metal: n, **scaled(anion, n / Fraction(atoms or total))}))
        for metal in metals
        for n in (1, 2, 3)
    )


@cache
def listed_reagents() -> Mapping[_Dry, frozenset[int]]:
    """For each composition without its water, the numbers of hydrogen atoms that it comes with."""
    listed: dict[_Dry, frozenset[int]] = {}
    for family, patterns in (_SALT_FAMILIES | _DRY_FAMILIES).items():
        most = _MOST_WATER.get(family, _USUAL_MOST_WATER) if family in _SALT_FAMILIES else 0
        for text in (text for pattern in patterns.split() for text in _expand(pattern)):
            atoms = count_atoms(text)
            # Tables of recipes often hold a salt reduced, as NaCO2 for Na2C2O4. NaO is a slip.
            is_salt = family in _SALT_FAMILIES and len(atoms) > 2
            divisor = gcd(*atoms.values()) if is_salt else 1
            forms: list[tuple[Mapping[str, Amount], int]] = [(atoms, most)]
            if is_salt and (units := _units_in_hydrate(atoms)) > 1:
                forms.append((scaled(atoms, 1 / units), ceil(most / units)))
            if divisor > 1:
                forms.append((Counter({s: n // divisor for s, n in atoms.items()}), 0))
            for form, water in forms:
                dry, least = _dried(form)
                allowed = _hydrogen(int(least), water)
                listed[dry] = listed[dry] | allowed if dry in listed else allowed
    return listed


def _units_in_hydrate(atoms: Counter[str]) -> Fraction:
    """How many formula units it is read as: three for Na3C6H5O7·2H2O."""
    core = [symbol for symbol in atoms if symbol not in ("H", "O")]
    if gcd(*(atoms[symbol] for symbol in core)) == 1:
        return Fraction(1)
    return Fraction(atoms[core[0]]) / unit_of(atoms + Counter(H=2, O=1))[core[0]]


@cache
def _reagents_elements() -> set[frozenset[str]]:
    return {frozenset(dict(dry)) - {"O"} for dry in listed_reagents()}


@cache  # bounded: the table's few amounts
def _hydrogen(least: int, most_water: int = _USUAL_MOST_WATER) -> frozenset[int]:
    return frozenset(range(least, least + 2 * most_water + 1))


def _dried(amounts: Mapping[str, Amount]) -> tuple[_Dry, Amount]:
    """A key that water doesn't change, and the amount of hydrogen."""
    rest = dict(amounts)
    hydrogen = rest.pop("H", 0)
    rest["O"] = 2 * rest.get("O", 0) - hydrogen
    return frozenset(rest.items()), hydrogen


def _expand(pattern: str) -> Iterator[str]:
    if not (choice := _CHOICE.search(pattern)):
        yield pattern
        return
    for member in choice[1].split(","):
        if member in _GROUPS:
            member = f"{{{_GROUPS[member]}}}"
        elif not member.isdigit():
            member = f"({member})"
        yield from _expand(pattern[: choice.start()] + member + pattern[choice.end() :])


def count_atoms(text: str) -> Counter[str]:
    """Of a formula from one of our own tables."""
    while "(" in text:
        text = _BRACKET.sub(lambda group: group[1] * int(group[2] or 1), text)
    atoms: Counter[str] = Counter()
    for symbol, count in COUNTED_SYMBOL.findall(text):
        atoms[symbol] += int(count or 1)
    return atoms
