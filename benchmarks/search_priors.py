"""Hand-written starting values for what a trial cannot see. tune_search.py begins from them."""

SCALARS = {
    # The build.
    "now": 0.3,  # Weight of the log score against the next blind.
    "later": 0.7,  # Weight of the log score some rounds on.
    "horizon": 7.0,  # How many rounds on, at most,
    "horizon_share": 0.6,  # and at most this share of those left.
    "level_rate": 0.35,  # Levels that the main hand gains in a round.
    "fade": 3.5,  # Over this many last rounds, all that pays later loses its worth.
    "blend": 0.15,  # How far the second-best way to play counts.
    "caution": 0.4,  # Standard deviations taken off a goal's log score.
    "enough": 1.6,  # Log score beyond the final boss's target past which more is of little use,
    "growth_ahead": 0.1,  # counting on this much growth a round after the horizon.
    "per_hand": 0.8,  # Share of one more hand that turns into score.
    "per_discard": 0.06,
    "per_hand_size": 0.1,
    "free_slot": 0.05,
    "eternal": 0.15,
    # Danger.
    "risk": 1.5,
    "risk_margin": 0.1,  # Log score wanted beyond the target.
    "risk_width": 0.22,
    "boss_margin": 0.2,  # The same for a boss that is still a blind or two away,
    "shop_gain": 0.3,  # less this for each shop before it.
    # Money.
    "dollar": 0.02,
    "dollar_decay": 0.08,  # Per ante.
    "interest": 0.9,  # Extra worth of a dollar that earns interest.
    "excess": 0.6,  # Worth of a dollar past the interest cap.
    "resale": 0.4,
    "income_rounds": 9.0,
    # What is bought unseen.
    "joker_find": 0.22,  # Expected gain from seeing a random joker, with a slot free.
    "find_scale": 0.3,  # It falls by e for each this much that the weakest joker is worth.
    "shelf_find": 0.6,
    "planet_find": 0.08,
    "arcana": 0.13,
    "spectral": 0.12,
    "standard": 0.04,
    "celestial": 1.0,
    "swap_margin": 0.03,
    # Cards in the deck.
    "card_use": 0.12,  # How often a good card scores, per hand.
    "card_held": 0.18,
    "suit_match": 0.06,
    "rank_match": 0.01,
    "blue_seal": 0.15,
    "purple_seal": 0.1,
    "hold_tarot": 0.8,
    # Blinds.
    "skip": 0.45,  # The shop and the growth that a skip gives up.
    # Rounds.
    "clear": 3.0,
    "near_miss": 0.35,  # Credit for the share of the target that a failed rollout reached.
    "last_hand": 0.12,  # Cost of needing the very last hand.
    "spare_hand": 0.01,
    "spare_discard": 0.004,
    "round_growth": 1.0,
    "glass": 0.02,
    "dig": 0.8,  # A draw must promise this many times the hand at hand.
}

GOALS = {
    "High Card": 0.0,
    "Pair": 0.1,
    "Two Pair": 0.05,
    "Three of a Kind": 0.0,
    "Straight": -0.1,
    "Flush": 0.0,
    "Full House": 0.0,
}

# Steps that a joker's stored value, or the thing that it counts, moves in a round.
GROWTH = {
    "j_runner": 1.3, "j_trousers": 2.0, "j_square": 2.2, "j_ride_the_bus": 1.8, "j_green_joker": 1.8,
    "j_obelisk": 0.2, "j_vampire": 0.5, "j_wee": 0.8, "j_lucky_cat": 0.2, "j_castle": 3.5, "j_yorick": 0.5,
    "j_constellation": 1.0, "j_red_card": 0.5, "j_flash": 0.7, "j_campfire": 0.1, "j_hologram": 0.35,
    "j_glass": 0.08, "j_caino": 0.1, "j_hit_the_road": 0.1, "j_ice_cream": -2.0, "j_popcorn": -0.8,
    "j_ramen": -4.0, "j_selzer": -2.0, "j_turtle_bean": -1.0, "j_supernova": 1.8, "j_fortune_teller": 0.8,
    "j_bull": 2.0, "j_bootstraps": 2.0,
}  # fmt: skip

# Dollars a round, beyond what the engine reports as the joker's payout.
INCOME = {
    "j_business": 2.0, "j_reserved_parking": 2.0, "j_mail": 4.5, "j_faceless": 1.5, "j_todo_list": 2.0,
    "j_trading": 2.5, "j_rough_gem": 2.0, "j_ticket": 1.5, "j_egg": 2.0, "j_gift": 2.0, "j_rocket": 3.0,
    "j_delayed_grat": -5.5, "j_to_the_moon": 1.0, "j_matador": 0.7, "j_chaos": 2.5, "j_astronomer": 3.0,
    "j_satellite": 1.5, "j_midas_mask": 1.5, "j_cartomancer": 3.0, "j_hallucination": 1.5, "j_8_ball": 0.5,
    "j_vagabond": 1.5, "j_superposition": 0.3, "j_sixth_sense": 0.3, "j_certificate": 1.5, "j_riff_raff": 1.5,
    "j_perkeo": 3.0, "j_space": 2.5, "j_burnt": 4.5, "j_hiker": 2.0, "j_dna": 0.5,
}  # fmt: skip

# Nats. For a joker, on top of its trials; for anything else, its whole effect unless a trial shows it.
WORTH = {
    "j_madness": -1.0, "j_ceremonial": -0.1, "j_marble": -0.2, "j_gros_michel": -0.03, "j_mr_bones": 0.15,
    "j_chicot": 0.35, "j_luchador": 0.04, "j_four_fingers": 0.08, "j_shortcut": 0.05, "j_smeared": 0.08,
    "j_blueprint": 0.2, "j_brainstorm": 0.2, "j_stencil": -0.2, "j_obelisk": -0.1, "j_splash": 0.02,
    "j_half": -0.05, "j_misprint": -0.05, "j_photograph": 0.1, "j_blackboard": 0.2, "j_baron": 0.1,
    "j_mystic_summit": 0.1, "j_card_sharp": 0.05, "j_ancient": 0.1, "j_acrobat": -0.05, "j_abstract": 0.05,
    "j_swashbuckler": 0.03, "j_hanging_chad": 0.1, "j_raised_fist": 0.05, "j_banner": 0.0,
    "j_baseball": 0.1,
    "c_emperor": 0.12, "c_high_priestess": 0.06, "c_judgement": 0.2, "c_wheel_of_fortune": 0.05,
    "c_fool": 0.0, "c_soul": 0.8, "c_wraith": 0.4, "c_ectoplasm": 0.15, "c_immolate": 0.0,
    "c_familiar": 0.03, "c_grim": 0.04, "c_incantation": 0.02, "c_sigil": 0.0, "c_ouija": -0.1,
    "c_hex": 0.4, "c_ankh": 0.4,
    "v_overstock_norm": 0.35, "v_overstock_plus": 0.3, "v_clearance_sale": 0.4, "v_liquidation": 0.45,
    "v_hone": 0.12, "v_glow_up": 0.15, "v_reroll_surplus": 0.25, "v_reroll_glut": 0.25,
    "v_crystal_ball": 0.05, "v_omen_globe": 0.05, "v_telescope": 0.3, "v_observatory": 0.05,
    "v_grabber": 0.2, "v_nacho_tong": 0.2, "v_wasteful": 0.08, "v_recyclomancy": 0.06,
    "v_tarot_merchant": 0.0, "v_tarot_tycoon": -0.1, "v_planet_merchant": 0.1, "v_planet_tycoon": 0.0,
    "v_seed_money": 0.15, "v_money_tree": 0.05, "v_blank": 0.1, "v_antimatter": 0.6, "v_magic_trick": -0.1,
    "v_illusion": -0.1, "v_hieroglyph": 0.25, "v_petroglyph": 0.3, "v_directors_cut": 0.12,
    "v_retcon": 0.05, "v_paint_brush": 0.12, "v_palette": 0.12,
    "tag_uncommon": 0.2, "tag_rare": 0.3, "tag_negative": 0.4, "tag_foil": 0.2, "tag_holo": 0.25,
    "tag_polychrome": 0.25, "tag_investment": 0.5, "tag_voucher": 0.05, "tag_boss": 0.0,
    "tag_standard": 0.05, "tag_charm": 0.25, "tag_meteor": 0.15, "tag_buffoon": 0.3, "tag_ethereal": 0.1,
    "tag_coupon": 0.3, "tag_double": 0.1, "tag_juggle": 0.03, "tag_d_six": 0.15, "tag_top_up": 0.2,
    # How much harder than its trial a boss is, for effects that sample rounds leave out.
    "bl_hook": 0.15, "bl_house": 0.15, "bl_wheel": 0.12, "bl_fish": 0.2, "bl_mark": 0.15, "bl_pillar": 0.05,
    "bl_arm": 0.05, "bl_final_acorn": 0.2, "bl_final_heart": 0.45, "bl_final_leaf": 0.3, "bl_final_bell": 0.2,
}  # fmt: skip


def prior_values() -> dict[str, float]:
    tables = {"goal": GOALS, "growth": GROWTH, "income": INCOME, "worth": WORTH}
    return SCALARS | {
        f"{table}.{key}": value for table, values in tables.items() for key, value in values.items()
    }
