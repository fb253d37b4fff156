fill(byId("title"), `What ${FOUND.agent} has learned`);
fill(byId("task"), `${capital(DATA.task)}. It won ${figure(FOUND.wins)} of ${figure(FOUND.games)} games.`);
showTiers("Jokers", null);
fill(byId("pairs"), pairTiles());
fill(byId("growth"), FOUND.growth.length > 0 && Object.entries(GROWTH).map(growthChart));
fill(byId("endings"), endingCharts());
