"""nfstream meters and dissects the flows of the capture that is named."""

import json
import sys

from nfstream import NFStreamer

if __name__ == "__main__":
    flows = NFStreamer(sys.argv[1], n_meters=1)
    print(json.dumps({"done": sum(flow.bidirectional_packets for flow in flows)}))
