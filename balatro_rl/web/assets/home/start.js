setUpDeal();
byId("file").onchange = ({ target }) => openFile(target.files[0]).finally(() => (target.value = ""));
keepCurrent("games", "/page/tables", games);
keepCurrent("boards", "/api/leaderboard", leaderboards);
keepCurrent("runs", "/api/runs", runTiles);
keepCurrent("insights", "/page/insights", insights);
keepCurrent("workers", "/api/workers", workers);
keepCurrent("sessions", address("/api/sessions", { limit: LISTED_SESSIONS + 1 }), sessions);
