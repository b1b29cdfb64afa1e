package api

// Routes returns the verb and path of every HTTP route.
func Routes() (all [][2]string) {
	eachRoute(func(path string, r route) { all = append(all, [2]string{r.verb, path}) })
	return all
}
