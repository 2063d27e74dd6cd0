package main

import "github.com/spf13/cobra"

func (a *app) orderCommand() *cobra.Command { return &cobra.Command{Use: "order"} }
