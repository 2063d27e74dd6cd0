package report

var RoutesOf = routesOf
