import './routing.suite.ts';
import './fence.suite.ts';
import './own-api.suite.ts';
import './lists.suite.ts';
import './dead-endpoints.suite.ts';
import './surfaces.suite.ts';
