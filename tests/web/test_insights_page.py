"""The page of an agent's insights, in headless Chromium."""

from playwright.sync_api import expect

from balatro_cluster.evaluation.insights import KeptInsights
from balatro_policies.insights.summary import Insights
from balatro_rl.web.pages import insights_page
from tests.support import ROOT

SAMPLE = Insights.model_validate_json((ROOT / "tests/samples/insights-1.json").read_bytes())


def test_the_page_works_offline(page, tmp_path):
    (tmp_path / "page.html").write_text(insights_page(SAMPLE), encoding="utf-8")
    page.context.set_offline(True)
    page.goto((tmp_path / "page.html").as_uri())
    best = page.locator("#tiers figure").first
    expect(best).to_contain_text(f"Blueprint{100 * SAMPLE.items[0].worth:+.1f}")
    best.locator(".card").hover()
    expect(page.locator("#tip")).to_contain_text(
        f"Taken {SAMPLE.items[0].taken} of {SAMPLE.items[0].offered}"
    )
    page.get_by_role("button", name="Tags").click()
    page.get_by_role("button", name="Ante 2").click()
    (tag,) = (item for item in SAMPLE.items if item.group == "tag")
    expect(page.locator("#tiers figure")).to_contain_text(f"Investment Tag{100 * tag.antes[2].worth:+.1f}")
    expect(page.locator("#pairs .pair")).to_have_count(len(SAMPLE.pairs))
    expect(page.locator("#growth .curve")).to_have_count(8)
    expect(page.locator("#endings")).to_contain_text(SAMPLE.endings[0].blind)


def test_the_front_page_leads_to_it(page, site, won_run):
    KeptInsights(won_run[0]).keep(SAMPLE.model_copy(update={"agent": "<b>mine</b>"}))
    page.goto(site)
    page.locator("#insights").get_by_role("link", name="Read").click()
    expect(page.locator("h1")).to_have_text("What <b>mine</b> has learned")
