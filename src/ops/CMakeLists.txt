hiwater_layer(ops COLD INCLUDES base record probe launch measure trace bench job formats history
                                judge report)
