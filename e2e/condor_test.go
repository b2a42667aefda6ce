package e2e

import "testing"

func TestJobRemovedFromHTCondorByHand(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		id := in.insert(in.job("removed", in.gate("run").wait))
		in.await("RUNNING", id)
		in.run("condor_rm", "-constraint", in.ourJobs())
		in.await("ERROR", id)
		in.shows(in.long(id), "^Error Code 10: ", "^Tries: 1$")
	}, production)
}

func TestHeldJobIsResetAndSubmitted(t *testing.T) {
	on(t, func(in *installation) {
		in.start()
		gate := in.gate("run")
		id := in.insert(in.job("held", gate.wait+`; echo result >"$OUTPUT0"`, output(0, "LOCAL", "out/result")))
		in.await("RUNNING", id)
		in.run("condor_hold", "-reason", "node to be drained", "-constraint", in.ourJobs())
		in.await("HELD", id)
		in.shows(in.long(id), "node to be drained")

		// As from an operator's crontab, with no pause for the held attempt to leave.
		in.run("crs_job", "-reset", "-s", "HELD")
		in.run("crs_job", "-submit", "-s", "CREATED")
		in.await("RUNNING", id)
		equal(in, "attempts in HTCondor", in.inFarm(), []string{id + ".2"})
		gate.open()
		in.await("DONE", id)
		in.holds("out/result", "result\n")
		equal(in, "history", in.history(id),
			"CREATED QUEUED SUBMITTED IMPORTING RUNNING HELD CREATED QUEUED SUBMITTED IMPORTING RUNNING EXPORTING DONE")
	}, production)
}

func TestResourcesAndSiteLinesReachTheJobAd(t *testing.T) {
	on(t, func(in *installation) {
		in.configure(`farm.submit = ["accounting_group = group_reco", "+Campaign = \"P31\"", "requirements = TotalCpus > 0"]`)
		gate := in.gate("run")
		wide := in.insert(in.job("wide", gate.wait, "[main]", "cpus = 2", "memory = 1.5GB", "disk = 20MB", "time_limit = 2h"))
		plain := in.insert(in.job("plain", gate.wait))
		in.start() // so that both go in one submit file
		in.await("RUNNING", wide, plain)

		// HTCondor's time limit is six hours longer, so that crs_run's comes first.
		ads := lines(in.jobAds("CrsAttempt", "AcctGroup", "Campaign", "RequestCpus", "AllowedJobDuration", "RequestMemory", "RequestDisk")...)
		in.shows(ads, "^"+wide+".1 group_reco P31 2 28800 1536 20480$", "^"+plain+".1 group_reco P31 1 undefined ")
		requirements := in.run("condor_q", "-constraint", in.ourJobs(), "-af:r", "Requirements")
		equal(in, "jobs with the site's requirements", len(grep(requirements, "TotalCpus > 0")), 2)
		gate.open()
		in.finish()
	}, production)
}
