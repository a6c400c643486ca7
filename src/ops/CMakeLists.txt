hiwater_layer(ops COLD INCLUDES base stats record probe launch measure trace bench job formats history
                                judge report)
