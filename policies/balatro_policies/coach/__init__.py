"""Advice on a position and reviews of a run. docs/coach.md gives the method."""

from balatro_policies.coach.advice import Advice as Advice
from balatro_policies.coach.advice import Option as Option
from balatro_policies.coach.advice import advise as advise
from balatro_policies.coach.expert import coaching_agent as coaching_agent
from balatro_policies.coach.reviews import MoveReview as MoveReview
from balatro_policies.coach.reviews import Totals as Totals
from balatro_policies.coach.reviews import review as review
from balatro_policies.coach.reviews import review_run as review_run
from balatro_policies.coach.reviews import totals as totals
from balatro_policies.coach.reviews import worst_moves as worst_moves
